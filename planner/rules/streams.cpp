#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/lowering/join_chain.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

bool reads_only(const Source& source, const ExprPtr& expr) {
  return std::ranges::all_of(reads_of(expr), [&](const auto& read) {
    return std::ranges::contains(source.columns, read.first);
  });
}

void add_wait(const Join& join, Plan& plan) {
  Pipeline& route = driving_route(plan);
  const ExprPtr& time = join.asof->probe;
  // A row waits whatever its key, so before any filter or join that might drop it.
  auto place = route.steps.begin();
  if (!reads_only(route.source, time)) {
    place = std::ranges::find_if(route.steps, [&](const Step& step) {
      const auto* probe = std::get_if<Probe>(&step);
      return probe != nullptr && plan.joins[probe->join].side == join.side;
    });
  }
  route.steps.emplace(place, Await{join.side, without_traps(time)});
}

void time_versions_of(const bound::Query& query, const Join& join, Plan& plan) {
  Side& side = plan.sides[join.side];
  StreamPolicy& policy = *side.stream;
  const bool backward = is_greater(join.asof->op);
  const auto build_time = watermark_column(query, source_of(plan, join.side));
  if (const Expr& time = *join.asof->build; build_time && time.kind == ExprKind::Cast &&
                                            time.implicit && !keeps_time(time) &&
                                            is_time_column(*time.args[0], *build_time)) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("an ASOF join that casts the watermarked time of {} to {} across a time zone",
                    side.alias, time.type.name()),
        time.span, "give both times one type, or convert the driving time with AT TIME ZONE");
  }
  policy.awaited = backward && build_time && is_time_column(*join.asof->build, *build_time);
  if (policy.awaited) {
    add_wait(join, plan);
  }

  const auto driving_time = watermark_column(query, driving_route(plan).source);
  if (driving_time && is_time_column(*join.asof->probe, *driving_time)) {
    plan.drops_late_rows = true;
    // Looking back, a residual can reach past any newer version.
    policy.pruned = !backward || std::ranges::all_of(join.residuals, &Conjunct::stands_for_filter);
  }
  if (!policy.pruned && !policy.keep_versions) {
    plan.warnings.push_back(fmt::format(
        "{} keeps every version, so its state is unbounded: {}SET keep_versions", side.alias,
        plan.drops_late_rows ? "" : "give the driving time a WATERMARK, or "));
  }
}

}  // namespace

void check_driving_relation(const bound::Query& query, Plan& plan) {
  const bound::Scan& driving = leftmost_scan(*plan.from);
  if (driving.snapshot) {
    throw Error(ErrorKind::Unsupported, "SNAPSHOT as the driving relation", plan.from->span,
                "put it on the right side of a join");
  }
  if (driving.history_only && !query.relations[driving.relation].primary_key.empty()) {
    throw Error(ErrorKind::Unsupported,
                "table() of a stream that has a PRIMARY KEY as the driving relation: a later row "
                "may replace one that has been joined",
                plan.from->span, "put it on the right side of a join");
  }
}

void time_versions(const bound::Query& query, Plan& plan) {
  for (const Join& join : plan.joins) {
    if (join.asof && plan.sides[join.side].stream && !source_of(plan, join.side).history_only) {
      time_versions_of(query, join, plan);
    }
  }
}

void await_matches(const bound::Query& query, Plan& plan) {
  std::set<size_t> awaited;
  for (Join& join : plan.joins) {
    const Source& source = source_of(plan, join.side);
    std::optional<StreamPolicy>& stream = plan.sides[join.side].stream;
    const std::optional<int64_t> patience = query.relations[source.relation].wait_on_miss;
    if (patience && stream && stream->gated && !source.history_only &&
        join.pick != bound::Pick::Any) {
      stream->wait_on_miss = patience;
      join.diagnosed = true;
      awaited.insert(source.relation);
    }
  }
  for (const Pipeline& pipeline : plan.pipelines) {
    const bound::Relation& relation = query.relations[pipeline.source.relation];
    if (relation.wait_on_miss && awaited.insert(pipeline.source.relation).second) {
      plan.warnings.push_back(fmt::format(
          "wait_on_miss has no effect on {}: it is for a live stream that driving rows look up",
          relation.name));
    }
  }
}

void check_stored_clock(const bound::Query& query, Plan& plan) {
  for (size_t side = 0; side < plan.sides.size(); ++side) {
    const Pipeline& pipeline = pipeline_of(plan, side);
    bool has_clock = false;
    const ExprVisitor note = [&](const ExprPtr& expr) { has_clock |= reads_clock(*expr); };
    std::ranges::for_each(pipeline.steps,
                          [&](const Step& step) { for_each_expr(plan, step, note); });
    for_each_expr(plan, pipeline.sink, note);
    if (has_clock && plan.sides[side].stream) {
      throw Error(ErrorKind::Unsupported,
                  fmt::format("now() within a subquery over the stream {}", plan.sides[side].alias),
                  plan.from->span,
                  "move it to ON or to the outer query, where it is the time of each driving row");
    }
    if (has_clock && query.relations[driving_route(plan).source.relation].is_stream) {
      plan.warnings.push_back(
          fmt::format("now() within {} is the time at which that is loaded: in ON it would be that "
                      "of each driving row",
                      plan.sides[side].alias));
    }
  }
}

void check_time_jumps(const bound::Query& query, Plan& /*plan*/) {
  for (const bound::Relation& relation : query.relations) {
    if (relation.max_time_jump &&
        (!relation.watermark || *relation.max_time_jump <= relation.watermark->delay)) {
      throw Error(
          ErrorKind::Binder,
          fmt::format("max_time_jump of {} needs a WATERMARK with a shorter delay", relation.name),
          relation.span);
    }
  }
}

void want_primary_keys(const bound::Query& query, Plan& plan) {
  for (size_t side = 0; side < plan.sides.size(); ++side) {
    if (takes_changes(plan.sides[side])) {
      Source& source = pipeline_of(plan, side).source;
      for (const size_t column : query.relations[source.relation].primary_key) {
        source.wanted[column] = true;
      }
    }
  }
}

}  // namespace tenon::plan
