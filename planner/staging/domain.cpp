#include <algorithm>

#include "binder/summaries.h"
#include "binder/typing.h"
#include "frontend/nodes.h"
#include "planner/staging/decorrelation.h"

namespace tenon::plan {
namespace {

using bound::FromPtr;

ExprPtr all_alike(std::span<const ExprPtr> left, std::span<const ExprPtr> right) {
  std::vector<ExprPtr> terms;
  terms.reserve(left.size());
  for (size_t index = 0; index < left.size(); ++index) {
    terms.push_back(make_identical(left[index], right[index]));
  }
  return bound::conjunction_of(std::move(terms));
}

/// Rewrites a tree to give its rows for every value of the outer columns, with that value beside
/// them.
class DomainPusher {
 public:
  struct Pushed {
    FromPtr from;
    /// What it offers in place of the outer columns.
    std::vector<ExprPtr> keys;
  };

  DomainPusher(bound::Query& query, std::span<const ExprPtr> outer, const FromPtr& domain)
      : columns_(query.column_count),
        outer_(outer),
        domain_{domain, bound::offered_columns(query.relations, *domain)} {}

  Pushed push(const FromPtr& from) {
    const ColumnMap reads = bound::outer_reads(from);
    if (std::ranges::none_of(
            outer_, [&](const ExprPtr& column) { return reads.contains(column->column); })) {
      return {joined_to(from, {.right = domain_.from, .is_implied = true}), domain_.keys};
    }
    return std::visit([&](const auto& node) { return push(node, *from); }, from->node);
  }

 private:
  bound::ExprMap onto(std::span<const ExprPtr> keys) const {
    ColumnMap definitions;
    for (size_t index = 0; index < keys.size(); ++index) {
      definitions[outer_[index]->column] = keys[index];
    }
    return [definitions](const ExprPtr& expr) { return substitute(expr, definitions); };
  }

  std::vector<ExprPtr> new_keys() {
    std::vector<ExprPtr> keys;
    std::ranges::transform(outer_, std::back_inserter(keys),
                           [&](const ExprPtr& column) { return columns_.add_for(column); });
    return keys;
  }

  /// `node` over `input`, with its expressions reading the keys of that.
  template <typename Node>
  Node rewired(const Node& node, const Pushed& input) const {
    const FromPtr mapped = bound::map_parts(
        bound::make_from(node, {}), [&](const FromPtr&) { return input.from; }, onto(input.keys));
    return std::get<Node>(mapped->node);
  }

  static Pushed push(const bound::Scan& /*scan*/, const bound::From& /*from*/) {
    throw Error(ErrorKind::Internal, "a scan reads no outer column");
  }

  static Pushed push(const bound::Unnest& /*unnest*/, const bound::From& /*from*/) {
    throw Error(ErrorKind::Internal, "the items of a list are the right side of a join");
  }

  /// What is left is a join whose right side may read its own left.
  Pushed push(bound::Join join, const bound::From& from) {
    if (join.kind >= bound::JoinKind::Right) {
      frontend::refuse("a RIGHT or FULL JOIN that reads an outer query", from.span);
    }
    const Pushed left = push(join.left);
    const bound::ExprMap map = onto(left.keys);
    join.right = bound::map_deeply(join.right, map);
    join.on = map(join.on);
    return {joined_to(left.from, std::move(join)), left.keys};
  }

  /// The keys become its last outputs, and LIMIT counts the rows of each key.
  bound::SelectPtr push(const bound::SelectPtr& original) {
    const Pushed input = push(original->from);
    bound::Select select = *rewired(bound::Subquery{original}, input).select;
    if (select.is_limited()) {
      const ExprPtr number =
          bound::number_rows(select, input.keys, std::exchange(select.order, {}), columns_);
      const auto count = [](Int128 rows) {
        return make_constant(Value(TypeId::BigInt, Datum::of(std::min<Int128>(rows, INT64_MAX))));
      };
      select.where = make_between(number, count(Int128{select.offset} + 1),
                                  count(Int128{select.offset} + select.limit.value_or(INT64_MAX)));
      select.limit.reset();
      select.offset = 0;
    }
    std::ranges::copy(bound::as_outputs(input.keys), std::back_inserter(select.outputs));
    return std::make_shared<bound::Select>(std::move(select));
  }

  Pushed push(bound::Subquery subquery, const bound::From& from) {
    subquery.select = push(subquery.select);
    std::vector<ExprPtr> keys = new_keys();
    std::ranges::transform(keys, std::back_inserter(subquery.columns), &Expr::column);
    return {bound::make_from(std::move(subquery), from.span, from.alias), std::move(keys)};
  }

  Pushed push(bound::Union all, const bound::From& from) {
    for (bound::SelectPtr& branch : all.branches) {
      branch = push(branch);
    }
    std::vector<ExprPtr> keys = new_keys();
    std::ranges::copy(keys, std::back_inserter(all.columns));
    return {bound::make_from(std::move(all), from.span), std::move(keys)};
  }

  Pushed push(const bound::Over& original, const bound::From& from) {
    const Pushed input = push(original.input);
    bound::Over over = rewired(original, input);
    for (bound::WindowCall& call : over.calls) {
      std::ranges::copy(input.keys, std::back_inserter(call.partition));
    }
    return {bound::make_from(std::move(over), from.span), input.keys};
  }

  Pushed push(const bound::Group& original, const bound::From& from) {
    const Pushed input = push(original.input);
    bound::Group group = rewired(original, input);
    std::vector<ExprPtr> keys = new_keys();
    for (size_t index = 0; index < keys.size(); ++index) {
      group.keys.push_back({keys[index], input.keys[index]});
    }
    return original.keys.empty() ? with_empty_groups(std::move(group), keys, from.span)
                                 : Pushed{bound::make_from(std::move(group), from.span), keys};
  }

  /// Without GROUP BY there is a row even for a value that has no input.
  Pushed with_empty_groups(bound::Group group, std::span<const ExprPtr> group_keys, Span span) {
    std::vector<ExprPtr> values = domain_.keys;
    const std::vector<ExprPtr> keys = new_keys();
    std::vector<ExprPtr> offered = keys;
    for (auto& [result, call] : group.aggregates) {
      offered.push_back(std::exchange(result, columns_.add_for(result)));
      values.push_back(or_of_no_rows(result, call));
    }
    bound::Join join{.kind = bound::JoinKind::Left,
                     .right = bound::make_from(std::move(group), span),
                     .on = all_alike(domain_.keys, group_keys),
                     .is_implied = true};
    bound::Select select{joined_to(domain_.from, std::move(join)), nullptr,
                         bound::as_outputs(values)};
    return {bound::make_subquery(std::move(select), offered, span, "subquery"), keys};
  }

  bound::NewColumns columns_;
  std::span<const ExprPtr> outer_;
  Pushed domain_;
};

}  // namespace

bound::Join push_domain(bound::Query& query, bound::Join join, std::span<const ExprPtr> outer,
                        const FromPtr& domain) {
  const auto [right, keys] = DomainPusher(query, outer, domain).push(join.right);
  join.right = right;
  join.on = bound::conjunction_of({all_alike(outer, keys), join.on});
  return join;
}

}  // namespace tenon::plan
