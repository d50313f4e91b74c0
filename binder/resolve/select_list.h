#pragma once

#include "binder/resolve/references.h"
#include "binder/resolve/stars.h"

namespace tenon::resolve {

/// The items of a select list, and what later clauses can call them.
class SelectList {
 public:
  /// `names` lacks only the aliases. An output may still be a literal or a bare NULL.
  SelectList(const ast::Query& query, Names names, Budget& budget);

  const SelectAliases& aliases() const { return aliases_; }

  /// The item that `expr` names by its position, if it is a whole number. `clause` is for errors.
  std::optional<size_t> find_by_position(const ast::Expr& expr, std::string_view clause) const;
  /// The item that ORDER BY or DISTINCT ON means by a bare name, before any column of FROM.
  std::optional<size_t> find_by_name(const ast::Expr& expr) const;

  /// Whether the item was written with a column, and with no aggregate or window function. Its
  /// value may still be a constant, as that of `s || NULL` is.
  bool is_of_columns(size_t output) const;

  std::vector<bound::Output> outputs;

 private:
  std::vector<ListItem> items_;
  /// For each output. `unnest` of a STRUCT gives several.
  std::vector<size_t> item_of_;
  SelectAliases aliases_;
};

/// As SelectList::find_by_position, among `count` items.
std::optional<size_t> position_of(const ast::Expr& expr, size_t count, std::string_view clause);
/// Throws for a literal that is no position, as it would order nothing.
void refuse_literal_order(const ast::Expr& expr);

}  // namespace tenon::resolve
