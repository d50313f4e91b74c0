#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "planner/plan.h"

/// Finding the parts of a plan.
namespace tenon::plan {

bool is_route(const Pipeline& pipeline);
/// The route of the driving rows.
const Pipeline& driving_route(const Plan& plan);
Pipeline& driving_route(Plan& plan);
/// Every route gives columns of these names and types.
const std::vector<bound::Output>& outputs_of(const Plan& plan);

/// The pipeline that builds a side.
const Pipeline& pipeline_of(const Plan& plan, size_t side);
Pipeline& pipeline_of(Plan& plan, size_t side);
const Source& source_of(const Plan& plan, size_t side);
/// The route whose source is of this kind and side, or null.
const Pipeline* find_route(const Plan& plan, Source::Kind kind, size_t side);

/// The join with the side of this alias, or null.
const Join* find_join(const Plan& plan, std::string_view alias);
/// Its kind once the misses that come later are counted in.
JoinKind eventual_kind(const Join& join);
/// In the order of its steps.
std::vector<size_t> sides_probed_by(const Plan& plan, const Pipeline& pipeline);

bool has_ttl(const Side& side);
/// Whether changes of its stream can replace or retract its rows.
bool takes_changes(const Side& side);

/// The column that carries the watermark of the source's relation.
std::optional<ColumnId> watermark_column(const bound::Query& query, const Source& source);
/// The places in its relation of the columns that are read.
std::vector<size_t> wanted_columns(const Source& source);
bool is_as_given(const Source& source, size_t column);

using ExprVisitor = std::function<void(const ExprPtr&)>;

/// Calls `visit` with each expression that a step, or a sink, evaluates on its pipeline's tuples.
void for_each_expr(const Plan& plan, const Step& step, const ExprVisitor& visit);
void for_each_expr(const Plan& plan, const Sink& sink, const ExprVisitor& visit);

}  // namespace tenon::plan
