#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "runtime/events/reports.h"
#include "runtime/exec/task.h"

/// Rows that cannot be used: finding them, and telling the user.
namespace tenon::runtime {

/// What a relation demands of its rows.
struct RowRules {
  std::string relation;
  Schema columns;
  /// Columns that no added row may leave NULL, and those that no row at all may.
  std::vector<size_t> not_null;
  std::vector<size_t> primary_key;
  /// A column of times that order the changes.
  std::optional<size_t> on_time;
  /// Why only `+I` is allowed, or else empty.
  std::string append_only;
  /// Bad rows may be set aside, where there is a place for them.
  bool allows_rejects = false;
  /// A value that an update leaves out, and that no side knows, is a fault instead of NULL.
  bool refuses_unavailable = false;
};

/// Tells of the bad rows of one event.
struct FaultReporter {
  const RowRules& rules;
  const Options& options;
  const Event& event;
  /// For an event without an origin: how many rows of the relation came before it.
  uint64_t rows_before = 0;

  bool rejects() const { return rules.allows_rejects && options.on_reject; }
  Place place_of(size_t row) const;

  /// The rows from `begin` on, with those that break the rules as skipped. Where these are many,
  /// it ends before `end`.
  Task task_from(size_t begin, size_t end) const;

  std::exception_ptr failure_for(const Stop& stop) const;
  /// Calls Options::on_reject or Options::on_late.
  void report(const SetAside& row) const;
  /// Rejects a Malformed event, or throws.
  void report_malformed() const;
};

}  // namespace tenon::runtime
