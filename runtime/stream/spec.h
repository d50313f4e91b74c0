#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/events/port.h"
#include "runtime/events/sequel.h"
#include "runtime/exec/faults.h"

/// What the runtime is told of a query, beside its code. Processing times are in microseconds, and
/// the times of a stream's rows in the steps of its time column.
namespace tenon::runtime {

/// Windows of time that are `width` long, of which one starts at `origin`.
struct WindowGrid {
  int64_t width = 1;
  int64_t origin = 0;

  /// The end of the window that holds `time`.
  int64_t end_after(int64_t time) const {
    const Int128 into = (Int128{time} - origin) % width;
    return static_cast<int64_t>(std::min<Int128>(time - into + (into < 0 ? 0 : width), INT64_MAX));
  }
};

struct PortSpec {
  Port port;
  RowRules rules;
  /// The column that moves the watermark, which stays `delay` behind it.
  std::optional<size_t> time_column;
  /// How many steps of that column make a microsecond.
  int64_t ticks = 1;
  int64_t delay = 0;
  /// ASOF stops waiting for a stream that has been silent so long.
  std::optional<int64_t> idle_timeout;
  /// A row so far ahead of the watermark is set aside, and does not move it.
  std::optional<int64_t> max_time_jump;
  /// In microseconds. If set, a row is late only once the watermark has reached the end of its
  /// window.
  std::optional<WindowGrid> windows;
};

/// A stored row can meet no row of the stream that probes it later than its own time plus `reach`.
struct ExpirySpec {
  int64_t reach = 0;
  size_t probing_port = 0;
  /// A route reads the rows that expire without a mark.
  bool is_scanned = false;
  /// As in Thresholds.
  size_t timeline_rows = 0;
};

/// A side that a stream feeds.
struct StreamSpec {
  size_t side = 0;
  size_t port = 0;
  /// By which a checkpoint knows it.
  std::string name;
  /// A checkpoint need not hold it.
  bool optional = false;

  bool history_only = false;
  /// A change waits until the watermark reaches its time.
  bool defers_changes = false;
  std::optional<int64_t> load_completed_time;
  std::optional<int64_t> load_idle_timeout;
  std::optional<int64_t> ttl;

  /// Of ASOF: driving rows wait for its watermark; the driving watermark drops versions.
  bool awaited = false;
  bool pruned = false;
  /// As PortSpec::ticks, for the time by which ASOF compares.
  int64_t ticks = 1;
  std::optional<uint64_t> keep_versions;

  std::optional<ExpirySpec> expiry;
  std::optional<int64_t> wait_on_miss;
  /// Its updates may leave values out. See SpareRows.
  bool keeps_spares = false;
};

struct Outline;

struct EngineSpec {
  std::vector<PortSpec> ports;
  std::vector<StreamSpec> streams;
  /// The sides that have metrics.
  std::vector<size_t> joins;
  bool drops_late_rows = false;
  /// Is given this spec. The counts of rows are left out.
  std::function<Outline(const EngineSpec&)> outline;
  /// Set if the output of the joins is not yet that of the query.
  std::function<std::shared_ptr<Sequel>()> new_sequel;
  /// The sequel gives windows as the driving watermark closes them.
  bool closes_windows = false;
};

}  // namespace tenon::runtime
