#include "runtime/exec/faults.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/events/ops.h"
#include "runtime/table/table.h"

namespace tenon::runtime {
namespace {

std::optional<std::string> fault_of(const RowRules& rules, const Event& event, size_t row) {
  const Op op = op_at(event, row);
  if (op != Op::Insert && !rules.append_only.empty()) {
    return fmt::format("{} takes only +I, as {}, but got {}", rules.relation, rules.append_only,
                       name_of(op));
  }
  const auto null_in = [&](size_t column, std::string_view rule) {
    return fmt::format("the column \"{}\" of {} is NULL, but {}", rules.columns[column].name,
                       rules.relation, rule);
  };
  const auto is_null = [&](size_t column) {
    return event.batch.columns[column].is_null(row) &&
           !std::ranges::contains(event.unchanged_columns, column);
  };
  if (const auto column = std::ranges::find_if(rules.primary_key, is_null);
      column != rules.primary_key.end()) {
    return null_in(*column, "is in its PRIMARY KEY");
  }
  if (const auto column = std::ranges::find_if(rules.not_null, is_null);
      column != rules.not_null.end() && adds_row(op)) {
    return null_in(*column, "is declared NOT NULL");
  }
  if (rules.on_time && is_null(*rules.on_time) && (adds_row(op) || rules.primary_key.empty())) {
    return null_in(*rules.on_time, "on_time orders its changes by it");
  }
  return std::nullopt;
}

bool may_break_rules(const RowRules& rules, const Event& event) {
  const auto has_nulls = [&](size_t column) {
    return event.batch.columns[column].valid != nullptr;
  };
  return (!event.ops.empty() && !rules.append_only.empty()) ||
         std::ranges::any_of(rules.primary_key, has_nulls) ||
         std::ranges::any_of(rules.not_null, has_nulls) ||
         (rules.on_time && has_nulls(*rules.on_time));
}

}  // namespace

Task FaultReporter::task_from(size_t begin, size_t end) const {
  Task task{.event = &event, .begin = begin, .end = end, .rejects = rejects()};
  if (!may_break_rules(rules, event)) {
    return task;
  }
  for (size_t row = begin; row < task.end; ++row) {
    if (std::optional<std::string> fault = fault_of(rules, event, row)) {
      task.skipped.push_back({row, std::move(*fault)});
      task.end = task.skipped.size() < options.thresholds.notes ? end : row + 1;
    }
  }
  return task;
}

Place FaultReporter::place_of(size_t row) const {
  if (event.origin != nullptr) {
    return event.origin->place_of(row);
  }
  return {rules.relation, fmt::format("row {}", rows_before + row + 1)};
}

std::exception_ptr FaultReporter::failure_for(const Stop& stop) const {
  if (stop.thrown) {
    return stop.thrown;
  }
  const ErrorKind kind = stop.status == Status::FanOut    ? ErrorKind::Cardinality
                         : stop.status == Status::Invalid ? ErrorKind::Input
                                                          : ErrorKind::Trap;
  const Place place = place_of(stop.row);
  return std::make_exception_ptr(
      Error(kind, fmt::format("{} ({}, {})", stop.message, printable(place.source), place.position),
            {}, kind == ErrorKind::Cardinality ? kCureForFanOut : ""));
}

void FaultReporter::report(const SetAside& row) const {
  const auto& listener = row.is_untimely() ? options.on_late : options.on_reject;
  if (listener) {
    listener({rules.relation, place_of(row.row), row.reason, row.late, &event.batch, &rules.columns,
              row.row, row.early, row.cause});
  }
}

void FaultReporter::report_malformed() const {
  const Place place = place_of(0);
  if (!rejects()) {
    throw Error(ErrorKind::Input,
                fmt::format("{}, {}: {}", printable(place.source), place.position, event.fault));
  }
  options.on_reject({rules.relation, place, event.fault});
}

}  // namespace tenon::runtime
