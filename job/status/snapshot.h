#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/vitals.h"
#include "job/status/latencies.h"
#include "job/status/table_status.h"
#include "runtime/metrics.h"

namespace tenon::job {

/// What keeps a job from taking driving rows.
enum class Awaited : uint8_t {
  Nothing,
  Sources,
  Tables,
  Restore,
  Gate,
  CatchUp,
  Watermark,
  Match,
  Output,
};
inline constexpr auto kAwaitedNames =
    std::to_array<std::string_view>({"nothing", "sources", "tables", "restore", "gate", "catch_up",
                                     "watermark", "match", "output"});

struct SourceStatus : io::Vitals::Report {
  std::string name;
  /// Seconds since its last row, or since it was opened.
  double idle = 0;
};

/// How a job was doing at one moment. Times are in seconds.
struct Snapshot {
  /// Nothing until the engine is at work.
  std::optional<runtime::Metrics> engine;
  std::vector<TableStatus> tables;

  /// It has the members from here on.
  bool is_watched = false;
  bool is_ready = false;
  Awaited awaited = Awaited::Nothing;
  /// For a person.
  std::string wait;
  double waited = 0;
  std::vector<SourceStatus> sources;
  std::optional<double> checkpoint_age;
  /// For how long the job has had something that no checkpoint holds. Nothing if it takes none.
  std::optional<double> unsaved;
  Latencies latencies;

  /// A line for each source that is stalled.
  std::string stalls() const;
  std::string to_json() const;
  std::string to_prometheus() const;
};

}  // namespace tenon::job
