#pragma once

#include <set>
#include <vector>

#include "binder/bound_query.h"

namespace tenon::plan {

/// One join of a chain.
struct Link {
  bound::JoinKind kind = bound::JoinKind::Inner;
  bound::JoinForm form = bound::JoinForm::Plain;
  const bound::From* right = nullptr;
  ExprPtr on;
  Span span;
  bound::Pick pick = bound::Pick::All;
  std::vector<bound::OrderKey> order;
  bool is_implied = false;
};

/// A FROM clause as a leftmost scan or subquery, and the joins that follow it in written order.
struct JoinChain {
  const bound::From* first = nullptr;
  std::vector<Link> links;
  /// The ON of each inner join that was flattened. Like WHERE, they hold for the joined rows.
  std::vector<ExprPtr> flattened_on;
  ExprPtr where;
};

JoinChain chain_of(const bound::Query& query, const bound::From& from);

/// The columns that `from` offers.
std::set<ColumnId> columns_of(const bound::From& from);
const bound::Scan& leftmost_scan(const bound::From& from);
/// The first scan of a stream anywhere in `from`, or null.
const bound::Scan* find_stream(const bound::Query& query, const bound::From& from);

}  // namespace tenon::plan
