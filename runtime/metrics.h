#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenon::runtime {

struct JoinMetrics {
  /// Unique within the query.
  std::string alias;
  /// `unheard`, `loading` or `loaded`.
  std::string phase;
  uint64_t rows = 0;
  uint64_t keys = 0;
  uint64_t bytes = 0;
  /// In microseconds; the largest value after `end`.
  std::optional<int64_t> watermark;
  uint64_t null_keys_skipped = 0;
  uint64_t unmatched_retractions = 0;
  uint64_t ttl_evictions = 0;
  /// That an update left out, and that are NULL since no earlier row was known.
  uint64_t unavailable_values = 0;
  uint64_t probes = 0;
  uint64_t unmatched_probes = 0;
  uint64_t matches = 0;
  uint64_t max_fan_out = 0;
  /// Of a side on disk, since the process began.
  uint64_t fetched_keys = 0;
  /// Measured only with Options::profile.
  uint64_t probe_nanos = 0;
  uint64_t build_nanos = 0;

  /// Matches for each probe that had one.
  double avg_fan_out() const {
    const uint64_t hits = probes - unmatched_probes;
    return hits == 0 ? 0.0 : static_cast<double>(matches) / static_cast<double>(hits);
  }
};

struct Metrics {
  bool gate_open = false;
  /// Driving rows taken from upstream, late and rejected ones too.
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t late_rows = 0;
  uint64_t rejected_rows = 0;
  uint64_t early_rows = 0;
  std::vector<JoinMetrics> joins;
};

/// One line of JSON.
std::string to_json(const Metrics& metrics);
std::string to_prometheus(const Metrics& metrics);
/// `{name="value"}`
std::string prometheus_label(std::string_view name, std::string_view value);

}  // namespace tenon::runtime
