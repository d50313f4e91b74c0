#include "driver/early_filter.h"

#include <algorithm>

#include "binder/typing.h"
#include "planner/conjuncts.h"
#include "planner/stages.h"

namespace tenon::driver {
namespace {

/// The leading filters of a pipeline that read only `known` columns, in terms of what those map to.
ExprPtr leading_condition(const plan::Pipeline& pipeline, const ColumnMap& known) {
  std::vector<ExprPtr> terms;
  for (const plan::Step& step : pipeline.steps) {
    const auto* filter = std::get_if<plan::Filter>(&step);
    if (filter == nullptr) {
      break;
    }
    const plan::Conjunct& conjunct = filter->conjunct;
    const auto is_known = [&](const auto& read) { return known.contains(read.first); };
    if (conjunct.clause != plan::Clause::Select && !conjunct.trap && !reads_clock(*conjunct.expr) &&
        std::ranges::all_of(reads_of(conjunct.expr), is_known)) {
      terms.push_back(substitute(conjunct.expr, known));
    }
  }
  return terms.empty() ? nullptr : make_and(std::move(terms));
}

/// What a row must meet to count in any pipeline, with `columns[i]` as column `i`. Null if every
/// row may count.
ExprPtr condition_of(const Query& query, size_t relation, const std::vector<size_t>& columns) {
  const bound::Relation& declared = query.bound().relations[relation];
  // A row that is filtered out still moves a watermark, or replaces or retracts another.
  if (declared.watermark || !declared.primary_key.empty()) {
    return nullptr;
  }
  std::vector<ExprPtr> alternatives;
  for (const plan::Pipeline& pipeline : plan::all_pipelines(query.stages())) {
    const plan::Source& source = pipeline.source;
    if (source.relation != relation) {
      continue;
    }
    ColumnMap known;
    for (const size_t column : columns) {
      const Field& field = declared.columns[column];
      known.emplace(source.columns[column], make_column(known.size(), field.type, field.name));
    }
    ExprPtr condition = leading_condition(pipeline, known);
    if (!condition || (declared.is_stream && source.kind != plan::Source::Kind::Driving)) {
      return nullptr;
    }
    alternatives.push_back(std::move(condition));
  }
  return alternatives.empty() ? nullptr : make_or(std::move(alternatives));
}

/// `SELECT number FROM groups WHERE condition`.
bound::Query numbers_where(ExprPtr condition, Schema columns,
                           const std::vector<std::vector<Value>>& groups) {
  const auto number = static_cast<ColumnId>(columns.size());
  bound::Relation relation{.name = "groups", .columns = std::move(columns)};
  relation.columns.push_back({"number", TypeId::BigInt});
  for (const std::vector<Value>& group : groups) {
    std::vector<ExprPtr> row;
    row.reserve(group.size() + 1);
    for (const Value& value : group) {
      row.push_back(make_constant(value));
    }
    row.push_back(make_constant(Value(TypeId::BigInt, Datum::of<int64_t>(relation.rows.size()))));
    relation.rows.push_back(std::move(row));
  }
  bound::Scan scan;
  for (ColumnId id = 0; id <= number; ++id) {
    scan.columns.push_back(id);
  }
  bound::Query query{.column_count = number + 1};
  query.relations.push_back(std::move(relation));
  query.select = {.from = std::make_shared<bound::From>(bound::From{std::move(scan), "groups"}),
                  .where = std::move(condition),
                  .outputs = {{"number", make_column(number, TypeId::BigInt, "number")}}};
  return query;
}

}  // namespace

std::vector<bool> needed_groups(const Query& query, size_t relation,
                                const std::vector<size_t>& columns,
                                const std::vector<std::vector<Value>>& groups) {
  ExprPtr condition = columns.empty() ? nullptr : condition_of(query, relation, columns);
  std::vector<bool> needed(groups.size(), condition == nullptr);
  if (condition == nullptr) {
    return needed;
  }
  Schema fields;
  for (const size_t column : columns) {
    fields.push_back(query.bound().relations[relation].columns[column]);
  }
  const Query filter(numbers_where(std::move(condition), std::move(fields), groups));
  const Session session(filter, nullptr);
  const std::unique_ptr<runtime::Source> rows = filter.script_rows(0);
  while (std::optional<runtime::Event> event = rows->poll()) {
    const bool is_last = event->kind == runtime::EventKind::End;
    runtime::Run run = session.engine().offer(0, std::move(*event));
    while (const std::optional<Batch> batch = run.next()) {
      for (size_t row = 0; row < batch->rows; ++row) {
        needed[batch->columns[0].at<int64_t>(row)] = true;
      }
    }
    if (is_last) {
      break;
    }
  }
  return needed;
}

}  // namespace tenon::driver
