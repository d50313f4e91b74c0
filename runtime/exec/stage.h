#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/exec/kernel_call.h"
#include "runtime/exec/ledger.h"
#include "runtime/exec/unnester.h"
#include "runtime/table/range_index.h"
#include "runtime/table/table_set.h"
#include "runtime/table/version_merge.h"

namespace tenon::runtime {

/// What the stages of one pipeline on one thread share.
struct StageContext {
  const TableSet& tables;
  const Options& options;
  Ledger& ledger;
  KernelInputs inputs;
  Limits* limits = nullptr;
  /// As in the Task.
  std::span<const size_t> awaited_sides;
  /// As Call::items.
  std::vector<const ValueArray*> items;
};

/// One step at work: it takes a frame, and gives any number of frames.
class Stage {
 public:
  Stage(const StepCode& code, StageContext& context);

  /// It drops the tuples of `input` as it is done with them.
  void begin(Frame& input);
  /// Whether `advance` has more to give for this input.
  bool is_active() const { return phase_ != Phase::Done; }
  /// The next frame, which may be empty.
  Frame& advance();
  /// To be raised once every frame so far has passed through the later steps.
  std::optional<Stop>& stop() { return stop_; }

 private:
  enum class Phase : uint8_t {
    Fresh,    ///< No kernel has seen what is left of the input.
    Walking,  ///< `find` is done, and `emit` has more to give; or the lists have more items.
    Done,
  };

  void run_filter();
  void run_sieve();
  void run_limit();
  void run_unnest();
  void run_probe();
  void find();
  /// For a side on disk. Says whether `find` must run again, and if so sets the call up for that.
  bool fetch_missed_keys();
  void trim_cache();
  Pager* shadow_pager() const;
  void keep_single_matches();
  /// Returns whether it has more to give.
  bool emit();
  /// Stops at the first tuple from `first` on that may yet get a match, and says if there is one.
  bool stop_at_miss(uint32_t first);
  void mark_matches();
  /// The first `count` tuples are done. A kernel that paused for its strings has left the others.
  void finish_tuples(uint32_t count);

  /// Passes on `count` input tuples from `first` on.
  void pass_on(uint32_t first, uint32_t count);
  /// Passes on the tuples that Call::parents name.
  void pass_on_parents(uint32_t count);
  Stop fan_out_stop();

  const StepCode& code_;
  StageContext& context_;
  Frame* input_ = nullptr;
  Frame output_;
  Phase phase_ = Phase::Done;
  std::optional<Stop> stop_;
  KernelCall call_;

  /// Parents, matches, and then one list for each of StepCode::carried.
  std::vector<Buffer> lists_;
  std::unique_ptr<ProbeScratch> scratch_;
  /// Null unless it probes a side on disk.
  Pager* pager_ = nullptr;
  std::vector<VersionCursor> cursors_;
  std::optional<VersionMerge> merge_;
  Buffer keys_;
  RangeMatches range_matches_;
  std::optional<Unnester> unnester_;
};

}  // namespace tenon::runtime
