#include "planner/rules/streams.h"

#include <algorithm>

#include <fmt/format.h>

#include "planner/conjuncts.h"
#include "planner/lowering/join_chain.h"

namespace tenon::plan {
namespace {

/// Changes pass through a subquery one by one, so it may only select and filter.
void check_row_by_row(const bound::From& from, const std::string& stream, Span span) {
  const auto* subquery = std::get_if<bound::Subquery>(&from.node);
  const bool limits =
      subquery != nullptr && (subquery->select->limit || subquery->select->offset > 0);
  if (limits || std::holds_alternative<bound::Join>(from.node)) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("a build side that {} the stream \"{}\"", limits ? "limits" : "joins", stream),
        span, "join the stream in the outer query; a subquery over it may select and filter");
  }
  if (subquery != nullptr) {
    check_row_by_row(*subquery->select->from, stream, span);
  }
}

bool reads_only_scan(const ExprPtr& expr, const Pipeline& pipeline) {
  return std::ranges::all_of(reads_of(expr), [&](const auto& read) {
    return std::ranges::contains(pipeline.columns, read.first);
  });
}

void add_wait(size_t index, Plan& plan) {
  Pipeline& pipeline = plan.main.pipeline;
  const ExprPtr& time = plan.sides[index].asof->probe;
  // A row waits whatever its key, so before any filter or join that might drop it.
  auto place = pipeline.steps.begin();
  if (!reads_only_scan(time, pipeline)) {
    place = std::ranges::find_if(pipeline.steps, [&](const Step& step) {
      return std::holds_alternative<Probe>(step) && std::get<Probe>(step).side == index;
    });
  }
  pipeline.steps.emplace(place, Await{index, without_traps(time)});
}

void apply_asof_rules(const bound::Query& query, size_t index, Plan& plan) {
  Side& side = plan.sides[index];
  const bool backward = is_greater(side.asof->op);
  const auto build_time = watermark_column(query, side.pipeline);
  side.awaited = backward && build_time && is_time_column(*side.asof->build, *build_time);
  if (side.awaited) {
    add_wait(index, plan);
  }

  const auto driving_time = watermark_column(query, plan.main.pipeline);
  if (driving_time && is_time_column(*side.asof->probe, *driving_time)) {
    plan.drops_late_rows = true;
    // Looking back, a residual can reach past any newer version.
    side.pruned = !backward || std::ranges::all_of(side.residuals, &Conjunct::stands_for_filter);
  }
  if (!side.pruned && !query.settings.keep_versions) {
    plan.warnings.push_back(fmt::format(
        "{} keeps every version, so its state is unbounded: {}SET keep_versions", side.alias,
        plan.drops_late_rows ? "" : "give the driving time a WATERMARK, or "));
  }
}

}  // namespace

bool has_ttl(const bound::Query& query, const bound::From& from) {
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    return has_ttl(query, *subquery->select->from);
  }
  const auto* join = std::get_if<bound::Join>(&from.node);
  if (join == nullptr) {
    return false;
  }
  const bound::Scan* stream = find_stream(query, *join->right);
  const bool own = stream != nullptr && stream->snapshot && stream->snapshot->state_ttl;
  const bool by_default = stream != nullptr && !stream->history_only && query.settings.state_ttl;
  return own || by_default || has_ttl(query, *join->left) || has_ttl(query, *join->right);
}

void choose_feed(const bound::Query& query, const bound::From& right, Side& side) {
  const bound::Scan* scan = find_stream(query, right);
  if (scan == nullptr) {
    return;
  }
  const bound::Relation& stream = query.relations[scan->relation];
  check_row_by_row(right, stream.name, side.span);

  const bool keyed = !stream.primary_key.empty();
  if (side.keeps == Keeps::Versions && (scan->snapshot || (scan->history_only && keyed))) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("an ASOF join with {}, which keeps no versions",
                    scan->snapshot ? "a SNAPSHOT" : "table() of a stream that has a PRIMARY KEY"),
        side.span, "join the stream itself");
  }
  if (scan->history_only) {
    side.feed = Feed::History;
  } else if (side.keeps == Keeps::All && !scan->snapshot && !keyed) {
    side.feed = Feed::TwoWay;
  } else {
    side.feed = Feed::Stream;
    side.snapshot = scan->snapshot.value_or(bound::Snapshot{});
    if (side.keeps != Keeps::Versions && !side.snapshot.state_ttl) {
      side.snapshot.state_ttl = query.settings.state_ttl;
    }
  }
}

void apply_stream_rules(const bound::Query& query, Plan& plan) {
  const bound::Scan& driving = leftmost_scan(*query.select.from);
  if (driving.snapshot) {
    throw Error(ErrorKind::Unsupported, "SNAPSHOT as the driving relation", query.select.from->span,
                "put it on the right side of a join");
  }
  if (driving.history_only && !query.relations[driving.relation].primary_key.empty()) {
    throw Error(ErrorKind::Unsupported,
                "table() of a stream that has a PRIMARY KEY as the driving relation: a later row "
                "may replace one that has been joined",
                query.select.from->span, "put it on the right side of a join");
  }
  plan.drives_history_only = driving.history_only;

  for (size_t index = 0; index < plan.sides.size(); ++index) {
    Side& side = plan.sides[index];
    if (side.feed == Feed::Stream && side.keeps == Keeps::Versions) {
      apply_asof_rules(query, index, plan);
    } else if (side.feed != Feed::Table && side.keeps != Keeps::Versions) {
      for (const size_t column : query.relations[side.pipeline.relation].primary_key) {
        side.pipeline.wanted[column] = true;
      }
    }
  }
}

std::optional<ColumnId> watermark_column(const bound::Query& query, const Pipeline& pipeline) {
  return query.relations[pipeline.relation].watermark.transform(
      [&](const bound::Watermark& watermark) { return pipeline.columns[watermark.column]; });
}

}  // namespace tenon::plan
