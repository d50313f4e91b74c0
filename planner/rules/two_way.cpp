#include "planner/rules/two_way.h"

#include <algorithm>

#include <fmt/format.h>

#include "binder/typing.h"
#include "functions/function.h"
#include "planner/conjuncts.h"
#include "planner/rules/streams.h"

namespace tenon::plan {
namespace {

constexpr std::string_view kCure =
    "to look rows up in it, write LATEST JOIN or give it a PRIMARY KEY";

/// How far an expression lies from a time column, in microseconds. Months have no one length.
struct Shift {
  Int128 least = 0;
  Int128 most = 0;
};

Shift shift_by(const Interval& interval, int sign) {
  const auto with_month_of = [&](int days) {
    return sign * ((((Int128{interval.months} * days) + interval.days) * 86'400'000'000) +
                   interval.micros);
  };
  const Int128 shortest = with_month_of(28);
  const Int128 longest = with_month_of(31);
  return {std::min(shortest, longest), std::max(shortest, longest)};
}

/// Matches `column`, `column + interval`, `interval + column` and `column - interval`.
std::optional<Shift> shift_from(const Expr& expr, ColumnId column) {
  if (expr.kind == ExprKind::Cast && expr.type.is_timestamp()) {
    return shift_from(*expr.args[0], column);
  }
  if (is_time_column(expr, column)) {
    return Shift{};
  }
  if (expr.kind != ExprKind::Call || expr.args.size() != 2 ||
      (expr.function->name() != "+" && expr.function->name() != "-")) {
    return std::nullopt;
  }
  const size_t time = expr.args[0]->type.id == TypeId::Interval ? 1 : 0;
  const Expr& amount = *expr.args[1 - time];
  if (!is_time_column(*expr.args[time], column) || amount.kind != ExprKind::Constant ||
      amount.type.id != TypeId::Interval || amount.constant.is_null()) {
    return std::nullopt;
  }
  return shift_by(amount.constant.datum().as<Interval>(), expr.function->name() == "+" ? 1 : -1);
}

/// The most by which the conjuncts let `later` exceed `own`.
std::optional<Expiry> reach_of(const std::vector<Conjunct>& conjuncts, ColumnId own,
                               ColumnId later) {
  std::optional<Expiry> tightest;
  for (const Conjunct& conjunct : conjuncts) {
    const Expr& expr = *conjunct.expr;
    if (expr.kind != ExprKind::Compare || !is_inequality(expr.op)) {
      continue;
    }
    const size_t smaller = is_greater(expr.op) ? 1 : 0;
    const auto later_shift = shift_from(*expr.args[smaller], later);
    const auto own_shift = shift_from(*expr.args[1 - smaller], own);
    if (later_shift && own_shift) {
      const bool strict = expr.op == CompareOp::Less || expr.op == CompareOp::Greater;
      const Int128 reach = own_shift->most - later_shift->least - (strict ? 1 : 0);
      const Int128 ceiling = tightest ? tightest->reach : INT64_MAX;
      tightest = Expiry{static_cast<int64_t>(std::clamp<Int128>(reach, INT64_MIN, ceiling))};
    }
  }
  return tightest;
}

std::vector<Conjunct> rewritten(std::vector<Conjunct> conjuncts, const ColumnMap& definitions) {
  for (Conjunct& conjunct : conjuncts) {
    conjunct.expr = substitute(conjunct.expr, definitions);
  }
  return conjuncts;
}

/// Returns the place of the two-way probe among the steps.
size_t check_position(const bound::Query& query, const Plan& plan, size_t right) {
  const Side& side = plan.sides[right];
  const auto refuse = [&](std::string_view how) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("a two-way join with the stream \"{}\" {}",
                            query.relations[side.pipeline.relation].name, how),
                side.span, std::string(kCure));
  };
  if (side.kind == JoinKind::Semi || side.kind == JoinKind::Anti) {
    refuse("as SEMI or ANTI");
  }
  if (query.settings.max_fan_out) {
    refuse("under max_fan_out, as a row's matches come one by one");
  }
  const auto& steps = plan.main.pipeline.steps;
  const auto first = std::ranges::find_if(
      steps, [](const Step& step) { return !std::holds_alternative<Filter>(step); });
  if (!std::holds_alternative<Probe>(*first) || std::get<Probe>(*first).side != right) {
    refuse("after another join or a LIMIT");
  }
  for (const Side& other : plan.sides) {
    if (&other != &side && other.feed != Feed::Table) {
      throw Error(ErrorKind::Unsupported,
                  "a third stream after a two-way join, which only tables may follow", other.span,
                  fmt::format("\"{}\" is joined two-way; {}", side.alias, kCure));
    }
  }
  return first - steps.begin();
}

/// The left stream as a side that right rows probe.
Side left_side_of(const bound::Query& query, const Plan& plan, size_t place, const Side& right,
                  const ColumnMap& right_columns) {
  Side left{.alias = plan.main.pipeline.alias,
            .span = right.span,
            .feed = Feed::TwoWay,
            .pipeline = plan.main.pipeline};
  while (std::ranges::contains(plan.sides, left.alias, &Side::alias)) {
    left.alias += "_left";
  }
  left.pipeline.steps.resize(place);
  const Schema& columns = query.relations[left.pipeline.relation].columns;
  for (size_t index = 0; index < columns.size(); ++index) {
    if (left.pipeline.wanted[index]) {
      const ColumnId id = left.pipeline.columns[index];
      const std::string label = left.pipeline.alias + "." + columns[index].name;
      left.stored.push_back({id, make_column(id, columns[index].type, label), label});
    }
  }
  for (const Comparison& key : right.keys) {
    left.keys.push_back({key.build, key.op, key.probe, key.source});
  }
  left.residuals = rewritten(right.residuals, right_columns);
  return left;
}

void find_time_bound(const bound::Query& query, Side& left, Side& right, Plan& plan) {
  const auto left_time = watermark_column(query, left.pipeline);
  const auto right_time = watermark_column(query, right.pipeline);
  if (left_time && right_time) {
    const auto left_reach = reach_of(left.residuals, *left_time, *right_time);
    const auto right_reach = reach_of(left.residuals, *right_time, *left_time);
    if (left_reach && right_reach) {
      left.expiry = left_reach;
      right.expiry = right_reach;
      plan.drops_late_rows = true;
      return;
    }
  }
  if (right.kind == JoinKind::Left) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format(
            "a two-way LEFT join with \"{}\" needs a time bound and a WATERMARK on both times, "
            "or a miss is never certain; {}",
            right.alias, kCure),
        right.span);
  }
  plan.warnings.push_back(
      fmt::format("the two-way join of {} and {} keeps every row, so its state is unbounded: add a "
                  "time bound and a WATERMARK on both times",
                  left.alias, right.alias));
}

}  // namespace

void plan_two_way(const bound::Query& query, Plan& plan) {
  const auto found = std::ranges::find(plan.sides, Feed::TwoWay, &Side::feed);
  if (found == plan.sides.end()) {
    return;
  }
  const size_t right = found - plan.sides.begin();
  const size_t place = check_position(query, plan, right);

  ColumnMap right_columns;
  for (const Stored& stored : found->stored) {
    right_columns[stored.column] = stored.value;
  }
  Side left = left_side_of(query, plan, place, *found, right_columns);
  find_time_bound(query, left, *found, plan);

  // Every route ends as the main one does. Route::definitions say what the right columns are there.
  const auto& steps = plan.main.pipeline.steps;
  const std::vector<Step> rest(steps.begin() + place + 1, steps.end());
  TwoWay two_way{.left_side = plan.sides.size(), .right_side = right};
  two_way.from_right = {found->pipeline, plan.main.outputs, right_columns};
  two_way.from_right.pipeline.steps.emplace_back(Probe{two_way.left_side});
  std::ranges::copy(rest, std::back_inserter(two_way.from_right.pipeline.steps));

  if (found->kind == JoinKind::Left) {
    two_way.unmatched = plan.main;
    two_way.unmatched->pipeline.steps = rest;
    for (const Stored& stored : found->stored) {
      two_way.unmatched->definitions[stored.column] = make_null(stored.value->type);
    }
  }
  plan.sides.push_back(std::move(left));
  plan.two_way = std::move(two_way);
}

}  // namespace tenon::plan
