#include "planner/lowering/join_chain.h"

#include "binder/tree.h"

namespace tenon::plan {
namespace {

using bound::From;

/// A stream must be a side of its own, and `a JOIN (b JOIN s)` is `(a, b) JOIN s` with a filter.
bool must_flatten(const bound::Query& query, const bound::Join& join) {
  return join.kind == bound::JoinKind::Inner && join.form == bound::JoinForm::Plain &&
         join.pick == bound::Pick::All && std::holds_alternative<bound::Join>(join.right->node) &&
         find_stream(query, *join.right) != nullptr;
}

void append(const bound::Query& query, const From& from, JoinChain& chain) {
  const auto* join = std::get_if<bound::Join>(&from.node);
  if (join == nullptr) {
    if (chain.first == nullptr) {
      chain.first = &from;
    } else {
      chain.links.push_back({.right = &from, .span = from.span});
    }
    return;
  }
  append(query, *join->left, chain);
  if (must_flatten(query, *join)) {
    append(query, *join->right, chain);
    chain.flattened_on.push_back(join->on);
  } else {
    chain.links.push_back({join->kind, join->form, join->right.get(), join->on, join->right->span,
                           join->pick, join->order, join->is_implied});
  }
}

}  // namespace

JoinChain chain_of(const bound::Query& query, const From& from) {
  JoinChain chain;
  append(query, from, chain);
  return chain;
}

std::set<ColumnId> columns_of(const From& from) {
  if (!std::holds_alternative<bound::Join>(from.node)) {
    const std::vector<ColumnId> ids = bound::offered_ids(from);
    return {ids.begin(), ids.end()};
  }
  const auto& join = std::get<bound::Join>(from.node);
  std::set<ColumnId> columns = columns_of(*join.left);
  columns.merge(columns_of(*join.right));
  return columns;
}

const bound::Scan& leftmost_scan(const From& from) {
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    return leftmost_scan(*subquery->select->from);
  }
  if (const auto* join = std::get_if<bound::Join>(&from.node)) {
    return leftmost_scan(*join->left);
  }
  return std::get<bound::Scan>(from.node);
}

const bound::Scan* find_stream(const bound::Query& query, const From& from) {
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    return find_stream(query, *subquery->select->from);
  }
  if (const auto* join = std::get_if<bound::Join>(&from.node)) {
    const bound::Scan* left = find_stream(query, *join->left);
    return left != nullptr ? left : find_stream(query, *join->right);
  }
  const auto* scan = std::get_if<bound::Scan>(&from.node);
  return scan != nullptr && query.relations[scan->relation].is_stream ? scan : nullptr;
}

}  // namespace tenon::plan
