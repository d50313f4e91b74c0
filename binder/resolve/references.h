#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "binder/bound_query.h"
#include "binder/resolve/scope.h"
#include "frontend/ast.h"

namespace tenon::resolve {

class Subqueries;
class SummaryCalls;
class Unnests;

/// The parameters of a lambda whose body is being bound.
struct LambdaScope {
  std::vector<bound::Output> parameters;
  const LambdaScope* next = nullptr;
  /// How many lambdas are around it.
  uint32_t depth = 0;
};

/// The aliases of a select list, which its later items and its WHERE can name.
struct SelectAliases {
  /// By the name in lower case. Of two items with one alias, the last counts.
  std::unordered_map<std::string, size_t> items;
  /// The items that are bound so far.
  std::vector<ExprPtr> values;
};

/// What the names in an expression can mean, in the order in which they are tried. Each may be
/// null.
struct Names {
  const Scope* scope = nullptr;
  const SelectAliases* aliases = nullptr;
  const OuterScope* outer = nullptr;
  /// Where subqueries, and the calls of aggregates and window functions, are collected.
  Subqueries* subqueries = nullptr;
  SummaryCalls* calls = nullptr;
  /// In HAVING: an alias comes before a column that is not among these.
  const std::vector<bound::Group::Key>* keys = nullptr;
  /// Where the calls of `unnest` are collected.
  Unnests* unnests = nullptr;
  /// These come before all other names.
  const LambdaScope* lambda = nullptr;
};

/// The value of a Column or a Positional node, and the name that it has as an output.
bound::Output resolve_reference(const ast::Expr& reference, const Names& names);

/// The same for `path`: the longest qualifier that names a column wins, and the parts after the
/// column are fields of a STRUCT.
bound::Output resolve_path(std::span<const std::string> path, Span span, const Names& names);

}  // namespace tenon::resolve
