#pragma once

#include <span>
#include <vector>

#include "binder/tree.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Whether `expr` calls `unnest`, or a function that is made of it.
bool is_unnest(const ast::Expr& expr);

/// The calls of `unnest` in one SELECT, whose lists are walked side by side. Each stands in its
/// expression as a column.
class Unnests {
 public:
  explicit Unnests(bound::NewColumns columns) : columns_(columns) {}

  ExprPtr bind(const ast::Expr& call, std::span<const ExprPtr> args);

  /// Lets the call that is this item of the select list take a STRUCT apart.
  void begin_item(const ast::Expr* item) {
    item_ = item;
    fields_.clear();
  }
  /// What the item has become, if it did.
  const std::vector<bound::Output>& fields() const { return fields_; }

  /// Throws if one of `reads` is such a column.
  void forbid(const ColumnMap& reads) const;

  /// `from` with a row for each item. `map` rewrites the lists first, and may add to `from`.
  bound::FromPtr attach(const bound::FromPtr& from, const bound::ExprMap& map);

 private:
  ExprPtr add(ExprPtr list, Span span);
  void add_fields(const ExprPtr& whole, bool is_recursive);

  bound::NewColumns columns_;
  bound::Unnest unnest_;
  const ast::Expr* item_ = nullptr;
  std::vector<bound::Output> fields_;
  bool has_flattened_ = false;
};

}  // namespace tenon::resolve
