#include "runtime/exec/faults.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::runtime {
namespace {

bool adds(Op op) {
  return op == Op::Insert || op == Op::UpdateAfter;
}

std::optional<std::string> fault_of(const RowRules& rules, const Event& event, size_t row) {
  const Op op = event.ops.empty() ? Op::Insert : event.ops[row];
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
      column != rules.not_null.end() && adds(op)) {
    return null_in(*column, "is declared NOT NULL");
  }
  if (rules.on_time && is_null(*rules.on_time) && (adds(op) || rules.primary_key.empty())) {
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

std::vector<SetAside> find_invalid_rows(const RowRules& rules, const Event& event, size_t begin,
                                        size_t end) {
  std::vector<SetAside> invalid;
  if (may_break_rules(rules, event)) {
    for (size_t row = begin; row < end; ++row) {
      if (std::optional<std::string> fault = fault_of(rules, event, row)) {
        invalid.push_back({row, std::move(*fault)});
      }
    }
  }
  return invalid;
}

Place FaultReporter::place_of(size_t row) const {
  if (event.origin != nullptr) {
    return event.origin->place_of(row);
  }
  return {rules.relation, fmt::format("row {}", rows_before + row + 1)};
}

Error FaultReporter::error_for(const Stop& stop) const {
  const Place place = place_of(stop.row);
  const std::string message =
      fmt::format("{} ({}, {})", stop.message, printable(place.source), place.position);
  if (stop.status == Status::FanOut) {
    return {ErrorKind::Cardinality, message};
  }
  return {stop.status == Status::Invalid ? ErrorKind::Input : ErrorKind::Trap, message};
}

void FaultReporter::report(const SetAside& row) const {
  const auto& listener = row.late ? options.on_late : options.on_reject;
  if (listener) {
    listener({rules.relation, place_of(row.row), row.reason, row.late, &event.batch, &rules.columns,
              row.row});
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

void check_memory(size_t bytes, uint64_t limit, const std::string& alias) {
  if (bytes > limit) {
    throw Error(ErrorKind::Limit,
                fmt::format("storing {} takes the state to {} bytes, past the memory_limit of {}",
                            alias, bytes, limit),
                {},
                "SET memory_limit higher, or store less: filter the side, read fewer of its "
                "columns, or bound a stream's state");
  }
}

}  // namespace tenon::runtime
