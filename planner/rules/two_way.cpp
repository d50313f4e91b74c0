// The two-way join, as general parts: each stream builds a side that the rows of the other probe.

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "binder/typing.h"
#include "common/text/zone.h"
#include "functions/function.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

constexpr std::string_view kCure =
    "to look rows up in it, write LATEST JOIN or give it a PRIMARY KEY";

/// A column of times, and how many of its steps make a microsecond.
struct TimeColumn {
  ColumnId id = 0;
  int64_t ticks = 1;
};

/// How far an expression lies from a time column, in its steps.
struct Shift {
  Int128 least = 0;
  Int128 most = 0;
};

/// Months have no one length, and in a time zone days have none.
Shift shift_by(const Interval& interval, int sign, const Zone* zone) {
  const auto with_month_of = [&](int days) {
    return sign * ((((Int128{interval.months} * days) + interval.days) * 86'400'000'000) +
                   interval.micros);
  };
  const Int128 shortest = with_month_of(28);
  const Int128 longest = with_month_of(31);
  const int64_t play =
      zone != nullptr && (interval.months != 0 || interval.days != 0) ? zone->spread() : 0;
  return {std::min(shortest, longest) - play, std::max(shortest, longest) + play};
}

/// Matches `column`, and the sum or the difference of a match and a constant interval.
std::optional<Shift> shift_from(const Expr& expr, TimeColumn column) {
  if (expr.kind == ExprKind::Column) {
    return expr.column == column.id ? std::optional(Shift{}) : std::nullopt;
  }
  if (keeps_time(expr) || cuts_nanoseconds(expr)) {
    const int64_t cut = keeps_time(expr) ? 0 : column.ticks - 1;
    return shift_from(*expr.args[0], column).transform([&](Shift inner) {
      return Shift{inner.least - cut, inner.most + cut};
    });
  }
  if (expr.kind != ExprKind::Call || expr.args.size() != 2 ||
      (expr.function->name() != "+" && expr.function->name() != "-")) {
    return std::nullopt;
  }
  const size_t time = expr.args[0]->type.id == TypeId::Interval ? 1 : 0;
  const Expr& amount = *expr.args[1 - time];
  if (amount.kind != ExprKind::Constant || amount.type.id != TypeId::Interval ||
      amount.constant.is_null()) {
    return std::nullopt;
  }
  const Shift own = shift_by(amount.constant.datum().as<Interval>(),
                             expr.function->name() == "+" ? 1 : -1, expr.type.zone);
  return shift_from(*expr.args[time], column).transform([&](Shift inner) {
    return Shift{inner.least + (own.least * column.ticks), inner.most + (own.most * column.ticks)};
  });
}

std::optional<TimeColumn> time_column_of(const bound::Query& query, const Source& source) {
  const bound::Relation& stream = query.relations[source.relation];
  return stream.watermark.transform([&](const bound::Watermark& watermark) {
    return TimeColumn{source.columns[watermark.column],
                      ticks_of(stream.columns[watermark.column].type)};
  });
}

/// The most by which the conjuncts let `later` exceed `own`.
std::optional<int64_t> reach_of(const std::vector<Conjunct>& conjuncts, TimeColumn own,
                                TimeColumn later) {
  std::optional<int64_t> tightest;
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
      const Int128 ceiling = tightest.value_or(INT64_MAX);
      tightest = static_cast<int64_t>(std::clamp<Int128>(reach, INT64_MIN, ceiling));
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

/// Returns the place of the join among the steps of the driving route.
size_t check_position(const bound::Query& query, const Plan& plan, const Join& join) {
  const auto refuse = [&](std::string_view how) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("a two-way join with the stream \"{}\" {}",
                            query.relations[source_of(plan, join.side).relation].name, how),
                join.span, std::string(kCure));
  };
  if (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti) {
    refuse("as SEMI or ANTI");
  }
  if (join.pick != bound::Pick::All) {
    refuse("as a subquery");
  }
  if (query.settings.max_fan_out) {
    refuse("under max_fan_out, as a row's matches come one by one");
  }
  const auto& steps = driving_route(plan).steps;
  const auto first = std::ranges::find_if(
      steps, [](const Step& step) { return !std::holds_alternative<Filter>(step); });
  const auto* probe = std::get_if<Probe>(&*first);
  if (probe == nullptr || plan.joins[probe->join].side != join.side) {
    refuse("after another join, an UNNEST or a LIMIT");
  }
  for (const Join& other : plan.joins) {
    if (other.side != join.side && plan.sides[other.side].stream) {
      throw Error(ErrorKind::Unsupported,
                  "a third stream after a two-way join, which only tables may follow", other.span,
                  fmt::format("\"{}\" is joined two-way; {}", plan.sides[join.side].alias, kCure));
    }
  }
  return first - steps.begin();
}

/// Stores the driving rows that pass the first `steps` of their route, and returns their side.
size_t add_left_side(const bound::Query& query, size_t steps, Plan& plan) {
  Pipeline pipeline = driving_route(plan);
  pipeline.steps.resize(steps);
  pipeline.sink = BuildSink{plan.sides.size()};
  Source& source = pipeline.source;
  // The driving rows end with their history, but the side lives on.
  source.history_only = false;

  Side left{.alias = source.alias, .stream = StreamPolicy{.append_only = true, .gated = false}};
  while (std::ranges::contains(plan.sides, left.alias, &Side::alias)) {
    left.alias += "_left";
  }
  for (const size_t column : wanted_columns(source)) {
    const Field& field = query.relations[source.relation].columns[column];
    const ColumnId id = source.columns[column];
    const std::string label = source.alias + "." + field.name;
    left.stored.push_back({id, make_column(id, field.type, label), label});
  }
  plan.pipelines.push_back(std::move(pipeline));
  plan.sides.push_back(std::move(left));
  return plan.sides.size() - 1;
}

/// The same condition, for right rows that probe the left side.
Join reversed(const Join& join, size_t left, const ColumnMap& right_columns) {
  Join back{.side = left, .span = join.span};
  for (const Comparison& key : join.keys) {
    back.keys.push_back({key.build, key.op, key.probe, key.source});
  }
  back.residuals = rewritten(join.residuals, right_columns);
  return back;
}

void find_time_bound(const bound::Query& query, Join& forth, Join& back, Plan& plan) {
  Side& left = plan.sides[back.side];
  Side& right = plan.sides[forth.side];
  const auto left_time = time_column_of(query, source_of(plan, back.side));
  const auto right_time = time_column_of(query, source_of(plan, forth.side));
  if (left_time && right_time && left_time->ticks != right_time->ticks) {
    throw Error(ErrorKind::Unsupported,
                "a two-way join of a stream in nanoseconds with one in microseconds", forth.span,
                "declare both times TIMESTAMP_NS");
  }
  if (left_time && right_time) {
    const auto left_reach = reach_of(back.residuals, *left_time, *right_time);
    const auto right_reach = reach_of(back.residuals, *right_time, *left_time);
    if (left_reach && right_reach) {
      left.stream->reach = left_reach;
      right.stream->reach = right_reach;
      forth.nearness = {make_column(left_time->id, TypeId::Timestamp, ""), *right_reach,
                        *left_reach};
      back.nearness = {make_column(right_time->id, TypeId::Timestamp, ""), *left_reach,
                       *right_reach};
      plan.drops_late_rows = true;
      return;
    }
  }
  if (forth.kind == JoinKind::Left) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format(
            "a two-way LEFT join with \"{}\" needs a time bound and a WATERMARK on both times, "
            "or a miss is never certain; {}",
            right.alias, kCure),
        forth.span);
  }
  plan.warnings.push_back(
      fmt::format("the two-way join of {} and {} keeps every row, so its state is unbounded: add a "
                  "time bound and a WATERMARK on both times",
                  left.alias, right.alias));
}

/// Adds a route that begins as `head`, and goes on as the driving route does after step `place`.
void add_route(Pipeline head, size_t place, Plan& plan) {
  const Pipeline& driving = driving_route(plan);
  std::ranges::copy(std::span(driving.steps).subspan(place + 1), std::back_inserter(head.steps));
  head.sink = driving.sink;
  plan.pipelines.push_back(std::move(head));
}

/// Right rows pass their own filters and the join `back`.
Pipeline arriving_rows(const Plan& plan, size_t right, size_t back, ColumnMap right_columns) {
  Pipeline head = pipeline_of(plan, right);
  head.source.kind = Source::Kind::Arriving;
  head.source.side = right;
  head.steps.emplace_back(Probe{back});
  head.definitions = std::move(right_columns);
  return head;
}

/// Left rows that never matched, with NULL for the right side.
Pipeline unmatched_rows(const Plan& plan, size_t left, size_t right) {
  Pipeline head{.source = source_of(plan, left)};
  head.source.kind = Source::Kind::Expired;
  head.source.side = left;
  for (const Stored& stored : plan.sides[right].stored) {
    head.definitions[stored.column] = make_null(stored.value->type);
  }
  return head;
}

}  // namespace

void plan_two_way(const bound::Query& query, Plan& plan) {
  const auto forth = std::ranges::find_if(plan.joins, [&](const Join& join) {
    const std::optional<StreamPolicy>& stream = plan.sides[join.side].stream;
    return stream && !stream->gated;
  });
  if (forth == plan.joins.end()) {
    return;
  }
  const size_t place = check_position(query, plan, *forth);
  const size_t right = forth->side;
  const size_t left = add_left_side(query, place, plan);

  ColumnMap right_columns;
  for (const Stored& stored : plan.sides[right].stored) {
    right_columns[stored.column] = stored.value;
  }
  Join back = reversed(*forth, left, right_columns);
  find_time_bound(query, *forth, back, plan);

  add_route(arriving_rows(plan, right, plan.joins.size(), std::move(right_columns)), place, plan);
  if (forth->kind == JoinKind::Left) {
    forth->kind = JoinKind::Inner;
    forth->marks = Join::Marks::SourceRow;
    back.marks = Join::Marks::StoredRow;
    add_route(unmatched_rows(plan, left, right), place, plan);
  }
  plan.joins.push_back(std::move(back));
}

}  // namespace tenon::plan
