#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "driver/query.h"
#include "job/analyze/missed_keys.h"
#include "job/analyze/near_misses.h"
#include "job/inputs/bound_job.h"

namespace tenon::job {

struct JoinAnalysis {
  runtime::JoinMetrics metrics;
  uint64_t rows_out = 0;
  /// How many misses each reason, with its conjunct, caused.
  std::map<std::pair<runtime::MissReason, std::string>, uint64_t> reasons;
  /// The few most frequent.
  std::vector<MissedKey> missed_keys;
  std::vector<NearMiss> near_misses;
  /// Some missed keys were forgotten, so the rows of a near miss are a lower bound.
  bool is_sampled = false;
};

struct StageAnalysis {
  driver::StageMetrics metrics;
  /// Their misses are not diagnosed.
  std::vector<JoinAnalysis> joins;
};

/// What `explain --analyze` measured.
struct Analysis {
  /// With the layouts of the run, in the format asked for.
  std::string plan;
  /// A stop ended the run before its input did.
  bool was_stopped = false;
  runtime::Metrics metrics;
  int64_t load_micros = 0;
  int64_t run_micros = 0;
  std::vector<JoinAnalysis> joins;
  std::vector<StageAnalysis> stages;
};

/// Runs the query, and throws its rows away.
Analysis analyze(BoundJob& job, driver::ExplainFormat format);

}  // namespace tenon::job
