#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "binder/expr.h"

namespace tenon::resolve {

/// Renames repeats: `id`, `id_1`.
void make_names_distinct(Schema& columns);

/// One relation of a FROM clause, under the names that the query gives it.
class Binding {
 public:
  /// `schema` is empty unless this is a table without an alias. Column `i` has the id `first + i`.
  /// Repeated names are made distinct.
  Binding(std::string schema, std::string alias, Schema columns, ColumnId first);

  /// One column that stands for `value`.
  Binding(std::string name, ExprPtr value);

  const std::string& schema() const { return schema_; }
  const std::string& alias() const { return alias_; }
  const Schema& columns() const { return columns_; }

  void leave_untyped(size_t column) { untyped_.insert(column); }

  /// Whether `t`, `s.t` or `memory.s.t` can mean this relation.
  bool answers_to(std::span<const std::string> qualifier) const;
  std::optional<size_t> find(std::string_view name) const;
  ExprPtr value(size_t column, Span span) const;

 private:
  std::string schema_;
  std::string alias_;
  Schema columns_;
  ColumnId first_;
  std::unordered_map<std::string, size_t> by_name_;
  std::set<size_t> untyped_;
  ExprPtr computed_;
};

struct ColumnRef {
  const Binding* binding = nullptr;
  size_t index = 0;

  explicit operator bool() const { return binding != nullptr; }
  bool operator==(const ColumnRef& other) const = default;
  const std::string& name() const { return binding->columns()[index].name; }
  ExprPtr value(Span span) const { return binding->value(index, span); }
};

/// The columns that an expression can name. Every `find` gives nothing for a name that is absent,
/// and throws for one that is ambiguous.
class Scope {
 public:
  Scope() = default;
  explicit Scope(std::shared_ptr<const Binding> binding) : bindings_{std::move(binding)} {}

  std::span<const std::shared_ptr<const Binding>> bindings() const { return bindings_; }

  /// A column merged by USING comes before all others of its name.
  ColumnRef find(std::string_view name, Span span) const;
  ColumnRef find(std::span<const std::string> qualifier, std::string_view name, Span span) const;
  const Binding* find_relation(std::span<const std::string> qualifier, Span span) const;
  bool has_column(std::string_view name) const;

  /// Throws if another relation has both this column's alias and its name.
  void check_distinct(ColumnRef column, Span span) const;

  /// The column whose value stands for `column` after USING, or nothing if it was not merged.
  ColumnRef merged_into(ColumnRef column) const;

  /// Adds the relations of the right side of a join.
  void append(const Scope& right);
  /// Makes one column of two that `find` gave, with the value of the left. `right` is nothing
  /// where the join hides it.
  void merge(ColumnRef left, ColumnRef right);
  /// Gives the column that `merge` has just made another value, for a RIGHT or a FULL join.
  void redefine_merged(const std::string& name, ExprPtr value);

  std::vector<std::string> column_names() const;
  std::vector<std::string> relation_names() const;

 private:
  /// Columns of one name that USING has merged. The first gives the value.
  using MergedSet = std::vector<ColumnRef>;

  std::vector<std::shared_ptr<const Binding>> bindings_;
  /// Those that `redefine_merged` made.
  std::vector<std::shared_ptr<const Binding>> computed_;
  /// By the name in lower case.
  std::unordered_map<std::string, std::vector<MergedSet>> merged_;
};

struct SelectAliases;

/// The relations around the part of a query that is being bound, from the nearest outward.
struct OuterScope {
  /// May be null.
  const Scope* scope = nullptr;
  const OuterScope* next = nullptr;
  /// If it is not null, it is set when a column of `scope` is read.
  bool* was_read = nullptr;
  /// Reading this scope or a farther one is refused.
  bool is_sealed = false;
  const SelectAliases* aliases = nullptr;
};

}  // namespace tenon::resolve
