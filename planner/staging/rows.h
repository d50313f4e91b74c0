#pragma once

#include "binder/tree.h"

namespace tenon::plan {

/// The rows of `from` for which all `conditions` hold, and columns that are computed from them.
struct Rows {
  bound::FromPtr from;
  std::vector<ExprPtr> conditions;
  ColumnMap definitions;

  ExprPtr where() const { return bound::conjunction_of(conditions); }
  ExprPtr resolve(const ExprPtr& expr) const { return substitute(expr, definitions); }
  /// One node that offers all of these columns under their own ids.
  bound::FromPtr as_from(const bound::Query& query, std::string alias = {}) const;
};

/// A FROM clause as its leftmost part, which is no join, and the joins that follow.
struct Spine {
  explicit Spine(bound::FromPtr from);

  bound::FromPtr first;
  /// Each is a Join.
  std::vector<bound::FromPtr> joins;
};

/// `join` with `left` as its left side.
bound::FromPtr joined_to(bound::FromPtr left, bound::Join join);
/// The conjuncts of all of them.
std::vector<ExprPtr> terms_of(std::span<const ExprPtr> conditions);
bool is_plain_inner(const bound::Join& join);
bool has_stream(const bound::Query& query, const bound::FromPtr& from);

/// `result` of an aggregate that has missed its group, as the aggregate of no rows.
ExprPtr or_of_no_rows(const ExprPtr& result, const bound::AggregateCall& call);

}  // namespace tenon::plan
