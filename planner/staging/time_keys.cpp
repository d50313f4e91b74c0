#include <algorithm>

#include "binder/typing.h"
#include "functions/function.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/staging/drafts.h"

namespace tenon::plan {
namespace {

/// Matches `time_bucket` of the column by a constant width of one length, so in no time zone.
std::optional<TimeKey> as_time_key(const Expr& key, ColumnId time) {
  if (key.kind != ExprKind::Call || key.function->name() != "time_bucket" ||
      key.args.back()->type.id == TypeId::Varchar) {
    return std::nullopt;
  }
  const Expr& moment = *key.args[1];
  if (!is_time_column(cuts_nanoseconds(moment) ? *moment.args[0] : moment, time)) {
    return std::nullopt;
  }
  std::vector<ExprPtr> arguments = key.args;
  arguments[1] = make_constant(Value(arguments[1]->type, Datum()));
  const ExprPtr start = make_call("time_bucket", arguments, key.span);
  if (start->kind != ExprKind::Constant || start->constant.is_null()) {
    return std::nullopt;
  }
  const auto has_months = [](const ExprPtr& each) {
    return each->type.id == TypeId::Interval && each->constant.datum().as<Interval>().months != 0;
  };
  const Int128 width = arguments[0]->constant.datum().as<Interval>().total_micros();
  if (std::ranges::any_of(arguments, has_months) || width > INT64_MAX) {
    return std::nullopt;
  }
  return TimeKey{.width = static_cast<int64_t>(width),
                 .origin = start->constant.datum().as<int64_t>()};
}

}  // namespace

std::optional<TimeKey> find_time_key(const bound::Query& query, const Stage& head) {
  const Source& driving = driving_route(head.plan).source;
  const std::optional<ColumnId> time = watermark_column(query, driving);
  // A row that a two-way join keeps without bound may yet give output for any window.
  const auto is_kept_for_ever = [](const Side& side) {
    return side.stream && !side.stream->gated && !side.stream->reach;
  };
  if (!time || driving.history_only || std::ranges::any_of(head.plan.sides, is_kept_for_ever)) {
    return std::nullopt;
  }
  for (size_t key = 0; key < head.passed.size(); ++key) {
    if (std::optional<TimeKey> found =
            as_time_key(*outputs_of(head.plan)[head.passed[key]].value, *time)) {
      found->key = key;
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace tenon::plan
