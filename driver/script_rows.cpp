#include "driver/script_rows.h"

#include "codegen/compiler.h"
#include "common/error.h"
#include "runtime/exec/output_sink.h"
#include "runtime/exec/pump.h"
#include "runtime/scheduler/queue_source.h"

namespace tenon::driver {
namespace {

using runtime::EventKind;

/// The time to compile one function grows faster than its length.
constexpr size_t kCellsAtOnce = 64;

/// Computes expressions that read no column, as the select list of one row. Gives a column each.
std::vector<Column> compute(const bound::Query& query, std::span<const ExprPtr> cells,
                            const std::string& relation) {
  plan::OutputSink select_list;
  for (const ExprPtr& cell : cells) {
    select_list.columns.push_back({"", cell});
  }
  const plan::Plan plan{.pipelines = {{.sink = std::move(select_list)}}};
  // For one row, quick code will always do.
  const auto compiled =
      codegen::Compiler(query, plan).compile_routes(plan.pipelines, {}, {.quick_rows = SIZE_MAX});
  const runtime::RouteCode& code = compiled->routes.front();

  const runtime::TableSet no_tables;
  const runtime::Options options{
      .wall_clock = std::make_shared<runtime::WallClock>(query.started_at.value_or(0))};
  runtime::OutputSink output(code, no_tables, options);
  const runtime::Pipeline pipeline{code.pipeline, output};
  const runtime::Event one_row{.kind = EventKind::Rows, .batch = {.rows = 1}};
  runtime::Pump pump({&pipeline, 1}, no_tables, options);
  pump.start({.event = &one_row, .end = 1});
  runtime::Piece piece = pump.pull();
  if (piece.stop && piece.stop->thrown) {
    std::rethrow_exception(piece.stop->thrown);
  }
  if (piece.stop) {
    throw Error(ErrorKind::Trap, piece.stop->message + " (in the values of " + relation + ")");
  }
  return std::move(piece.output.front().columns);
}

Batch batch_of(const bound::Query& query, const bound::Relation& relation) {
  std::vector<ExprPtr> cells;
  for (const auto& row : relation.rows) {
    std::ranges::copy_if(row, std::back_inserter(cells),
                         [](const ExprPtr& cell) { return cell->kind != ExprKind::Constant; });
  }
  std::vector<ColumnBuilder> builders;
  builders.reserve(relation.columns.size());
  for (const Field& column : relation.columns) {
    builders.emplace_back(column.type.storage());
  }

  std::vector<Column> computed;
  size_t used = 0;
  for (const auto& row : relation.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (const Expr& cell = *row[column]; cell.kind == ExprKind::Constant) {
        builders[column].append_datum(
            cell.constant.is_null() ? std::nullopt : std::optional(cell.constant.datum()));
        continue;
      }
      if (used % kCellsAtOnce == 0) {
        computed = compute(
            query, std::span(cells).subspan(used, std::min(kCellsAtOnce, cells.size() - used)),
            relation.name);
      }
      builders[column].append_datum(computed[used++ % kCellsAtOnce].datum_at(0));
    }
  }

  Batch batch{.rows = relation.rows.size()};
  for (ColumnBuilder& builder : builders) {
    batch.columns.push_back(builder.finish());
  }
  return batch;
}

}  // namespace

std::unique_ptr<runtime::Source> open_script_rows(const bound::Query& query, size_t relation) {
  auto source = std::make_unique<runtime::QueueSource>();
  source->push({.kind = EventKind::HistoryStart});
  if (!query.relations[relation].rows.empty()) {
    source->push({.kind = EventKind::Rows, .batch = batch_of(query, query.relations[relation])});
  }
  source->push({.kind = EventKind::HistoryEnd});
  source->push({.kind = EventKind::End});
  return source;
}

}  // namespace tenon::driver
