#pragma once

#include "planner/plan.h"

/// The join forms on streams: which are allowed, what waits, and what is late.
namespace tenon::plan {

/// Whether some side in `from` has a TTL.
bool has_ttl(const bound::Query& query, const bound::From& from);

/// Sets Side::feed and Side::snapshot for the right side of a join, or refuses it.
void choose_feed(const bound::Query& query, const bound::From& right, Side& side);

/// Adds the waits of ASOF, and what a stream's own declaration makes its sides read.
void apply_stream_rules(const bound::Query& query, Plan& plan);

/// The column that carries the watermark of the pipeline's relation.
std::optional<ColumnId> watermark_column(const bound::Query& query, const Pipeline& pipeline);

}  // namespace tenon::plan
