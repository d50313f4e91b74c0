#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/frame.h"
#include "runtime/events/reports.h"
#include "runtime/exec/cancellation.h"
#include "runtime/table/range_index.h"
#include "runtime/table/table.h"

namespace tenon::runtime {

/// The tables of a query, by side. One that is not built yet is null.
struct TableSet {
  std::vector<std::shared_ptr<Table>> tables;
  std::vector<const TableView*> views;

  void put(size_t side, std::shared_ptr<Table> table) {
    views[side] = table == nullptr ? nullptr : &table->view();
    tables[side] = std::move(table);
  }
  size_t bytes() const {
    size_t bytes = 0;
    for (const auto& table : tables) {
      bytes += table == nullptr ? 0 : table->bytes();
    }
    return bytes;
  }
};

struct Limits {
  /// By StepCode::limit_index.
  std::vector<uint64_t> seen;
  bool reached = false;
};

Limits limits_for(const PipelineCode& pipeline);

struct ProbeCounters {
  uint64_t probes = 0;
  uint64_t unmatched = 0;
  uint64_t matches = 0;
  uint64_t max_fan_out = 0;
  uint64_t nanos = 0;

  void add(const ProbeCounters& more) {
    probes += more.probes;
    unmatched += more.unmatched;
    matches += more.matches;
    max_fan_out = std::max(max_fan_out, more.max_fan_out);
    nanos += more.nanos;
  }
};

/// Why a window ended early, and at which row.
struct Stop {
  Status status = Status::Trap;
  /// Of the window within a Stage, and of the batch outside.
  size_t row = 0;
  std::string message;
  size_t side = 0;
};

/// What the stages of one pipeline on one thread share.
struct StageContext {
  const TableSet& tables;
  const Options& options;
  const ColumnView* columns = nullptr;
  Limits* limits = nullptr;
  /// By side.
  std::vector<ProbeCounters> counters;
  /// Their rows are those of the window.
  std::vector<Miss> misses;

  void check_cancelled() const { runtime::check_cancelled(options); }
};

/// A kernel's arguments, with the memory that its functions use.
class KernelCall {
 public:
  /// Points the call at a frame, and frees the strings that the last one computed.
  Call& begin(const StageContext& context, const Frame& frame);
  Call& operator*() { return call_; }
  Call* operator->() { return &call_; }
  /// What a kernel's status means for the window. Throws for lack of memory.
  std::optional<Stop> stop_for(Status status, const Frame& frame);

 private:
  Call call_;
  CallContext functions_;
};

/// One step at work: it takes a frame, and gives any number of frames.
class Stage {
 public:
  Stage(const StepCode& code, StageContext& context);

  void begin(const Frame& input);
  /// Whether `advance` has more to give for this input.
  bool is_active() const { return active_; }
  /// The next frame, which may be empty.
  const Frame& advance();
  /// To be raised once every frame so far has passed through the later steps.
  std::optional<Stop>& stop() { return stop_; }

 private:
  void run_filter();
  void run_limit();
  void find();
  void keep_single_matches();
  void emit();

  /// Passes on the first `count` input tuples, or `count` of them from `first` on.
  void pass_on(uint32_t first, uint32_t count);
  /// Passes on the tuples that `parents_` name.
  void pass_on_parents(uint32_t count);
  void note_misses(uint32_t count);
  Stop fan_out_stop();

  const StepCode& code_;
  StageContext& context_;
  const Frame* input_ = nullptr;
  Frame output_;
  bool active_ = false;
  bool found_ = false;
  std::optional<Stop> stop_;
  KernelCall call_;

  /// Parents, matches, and then one list for each of StepCode::carried.
  std::vector<Buffer> lists_;
  std::unique_ptr<ProbeScratch> scratch_;
  std::vector<VersionCursor> cursors_;
  Buffer keys_;
  RangeMatches range_matches_;
};

}  // namespace tenon::runtime
