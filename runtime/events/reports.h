#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/parallel.h"
#include "common/thresholds.h"
#include "runtime/events/source.h"
#include "runtime/events/store.h"
#include "runtime/events/wall_clock.h"

namespace tenon::runtime {

/// A row that was set aside: malformed, trapping, late or early.
struct Reject {
  std::string relation;
  Place place;
  std::string reason;
  bool late = false;
  /// The row's values, if it was read: row `row` of this batch. Valid during the call.
  const Batch* batch = nullptr;
  const Schema* columns = nullptr;
  size_t row = 0;
  /// It was past `max_time_jump`.
  bool early = false;
  /// Of a late one: the place of the row that moved the watermark, if that is known.
  std::string cause;
};

enum class MissReason : uint8_t { NullKey, NoSuchKey, Filtered, Residual, NoVersion };

/// `null_key`, `no_such_key`, `filtered`, `residual` or `no_version`.
std::string_view name_of(MissReason reason);

/// A driving row that a join did not match.
struct Miss {
  /// As in JoinMetrics.
  std::string join;
  /// One value for each equi key, in the order of the plan.
  std::vector<Value> key;
  MissReason reason = MissReason::NoSuchKey;
  /// The SQL of the conjunct that failed, for Filtered and Residual.
  std::string conjunct;
  /// The row, within its event. `origin` may be null, and is valid during the call.
  size_t row = 0;
  const Origin* origin = nullptr;
};

/// A temporary file, which is gone when this is.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void read(uint64_t offset, std::span<char> bytes) const = 0;
};

/// How a query runs. Callbacks are called in driving order, on the thread that pulls the output.
struct Options {
  size_t threads = 1;
  Thresholds thresholds = Thresholds::from_environment();
  /// Output columns of VARCHAR may come in this form, where that is cheaper than offsets.
  TextForm text_form = TextForm::Offsets;
  /// For a caller whose readers and writers share it. Otherwise the Session makes one.
  std::shared_ptr<Budget> budget;
  /// If set, a bad driving row goes here instead of ending the run, and so does a bad row of a
  /// relation declared `WITH (rejects = true)`.
  std::function<void(const Reject&)> on_reject;
  /// Hears of each late row, and each early one.
  std::function<void(const Reject&)> on_late;
  /// If set, code that tells why a probe missed is generated. Otherwise there is none.
  std::function<void(const Miss&)> on_miss;
  /// If set, a sort or a grouping that outgrows the budget goes on in such files.
  std::function<std::unique_ptr<SpillFile>()> open_spill_file;
  /// For the sides that streams feed, and for tables, which no checkpoint holds. Without them, no
  /// side can be on disk.
  std::shared_ptr<Store> stream_store;
  std::shared_ptr<Store> table_store;
  /// How many sides share the memory for caches. A Session sets it.
  size_t sides_on_disk = 1;
  /// Times each join.
  bool profile = false;
  /// Asked between frames, from any thread. When it says true, the call throws Cancelled.
  std::function<bool()> cancelled;

  /// Null only if the query has no `now()`. A Session makes one that stands still, if it gets none.
  std::shared_ptr<WallClock> wall_clock;

  Parallelism parallelism() const { return {threads, thresholds.lane_rows}; }
};

struct Cancelled {};

}  // namespace tenon::runtime
