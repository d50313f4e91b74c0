#include "planner/staging/key_filters.h"

#include <algorithm>

#include "binder/typing.h"
#include "planner/staging/estimates.h"

namespace tenon::plan {
namespace {

using bound::FromPtr;

struct KeyPair {
  ExprPtr left;
  ExprPtr right;
};

std::vector<KeyPair> keys_of(const bound::Join& join) {
  const std::vector<ColumnId> own = bound::offered_ids(*join.right);
  const auto is_own = [&](const auto& read) { return std::ranges::contains(own, read.first); };
  std::vector<KeyPair> keys;
  for (const ExprPtr& term : terms_of({&join.on, 1})) {
    const bool is_key = term->kind == ExprKind::Compare && term->op == CompareOp::Equal &&
                        find_trap(*term) == nullptr;
    for (size_t right = 0; is_key && right < 2; ++right) {
      const ColumnMap right_reads = reads_of(term->args[right]);
      const ColumnMap left_reads = reads_of(term->args[1 - right]);
      if (!right_reads.empty() && !left_reads.empty() && std::ranges::all_of(right_reads, is_own) &&
          std::ranges::none_of(left_reads, is_own)) {
        keys.push_back({term->args[1 - right], term->args[right]});
      }
    }
  }
  return keys;
}

/// Keeps the rows whose `value` is a `key` of `keys`, as far below as that gives the same.
FromPtr where_among(const FromPtr& from, const ExprPtr& value, const FromPtr& keys,
                    const ExprPtr& key) {
  const bool is_column = value->kind == ExprKind::Column;
  ExprPtr below;
  if (const auto* subquery = std::get_if<bound::Subquery>(&from->node);
      is_column && subquery != nullptr && !subquery->select->is_limited()) {
    below = subquery->select
                ->outputs[std::ranges::find(subquery->columns, value->column) -
                          subquery->columns.begin()]
                .value;
  } else if (const auto* group = std::get_if<bound::Group>(&from->node);
             is_column && group != nullptr) {
    const auto found = std::ranges::find(group->keys, value->column,
                                         [](const auto& each) { return each.result->column; });
    below = found != group->keys.end() ? found->value : nullptr;
  }
  if (below != nullptr && find_trap(*below) == nullptr && !reads_of(below).empty()) {
    return bound::map_parts(
        from, [&](const FromPtr& input) { return where_among(input, below, keys, key); },
        std::identity());
  }
  return joined_to(from, {.kind = bound::JoinKind::Semi,
                          .right = keys,
                          .on = make_compare(CompareOp::Equal, value, key),
                          .is_implied = true});
}

}  // namespace

bool is_worth_filtering(const bound::Query& query, const Rows& left, const bound::Join& join,
                        size_t least_rows) {
  constexpr double kLeastRatio = 4;
  constexpr double kGreatestShare = 0.5;
  if (join.kind == bound::JoinKind::Inner || join.form != bound::JoinForm::Plain ||
      query.settings.max_fan_out) {
    return false;
  }
  const std::optional<Estimate> few = estimate(query, left.from, left.where());
  const std::optional<Estimate> many = estimate(query, join.right);
  return few && many && many->largest >= static_cast<double>(least_rows) &&
         few->share <= kGreatestShare && few->rows() * kLeastRatio <= many->largest &&
         !keys_of(join).empty();
}

FromPtr filtered_by_keys(bound::Query& query, const FromPtr& left, const bound::Join& join) {
  FromPtr right = join.right;
  for (const KeyPair& pair : keys_of(join)) {
    const std::array key = {bound::NewColumns(query.column_count).add_for(pair.left)};
    const FromPtr keys = bound::make_subquery({left, nullptr, bound::as_outputs({&pair.left, 1})},
                                              key, left->span, "keys");
    right = where_among(right, pair.right, keys, key[0]);
  }
  return right;
}

}  // namespace tenon::plan
