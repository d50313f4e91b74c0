#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenon {

/// Every size at which work is cut, paused or shared out. No answer may depend on one, so they can
/// be shrunk until a few rows reach each. All are at least 1.
struct Thresholds {
  /// Tuples in a frame, and rows in a window.
  size_t frame_rows = 1024;
  /// Strings that one call of a kernel computes.
  size_t frame_bytes = size_t{4} << 20;
  /// Of output. With one more frame, a column of 8-byte values still fits in 512 KiB.
  size_t batch_rows = size_t{62} * 1024;
  size_t batch_bytes = size_t{8} << 20;
  /// The output that an open window, or a thread that is ahead, holds back.
  size_t held_batches = 8;
  /// Rejects, late rows and misses that are kept before they are reported.
  size_t notes = 16384;
  /// Fewer rows than this are not worth a thread.
  size_t lane_rows = 16384;
  /// The output of an event of this many rows would not stay in the cache, and is written past it.
  size_t uncached_rows = size_t{1} << 18;

  /// Code that was compiled quickly is optimised once its kernels have seen this many tuples.
  size_t quick_rows = 16384;
  /// The keys that go into one part of a hash index, which is filled while it is in the cache.
  size_t partition_rows = 32768;
  /// The strings of a table with more rows are not made a dictionary.
  size_t dictionary_rows = 32768;
  /// The rows of a two-way join's key are also ordered by time once they are more.
  size_t timeline_rows = 16;

  /// What a side on disk keeps in memory, however much room there is.
  size_t cache_bytes = SIZE_MAX;
  /// The changes that go to a store at once: of a history or a checkpoint, and of a live stream.
  size_t store_bytes = size_t{128} << 20;
  size_t live_store_bytes = size_t{1} << 20;
  /// Fewer changes are not worth a sorted file.
  size_t sorted_file_bytes = size_t{4} << 20;
  /// The rows that a checkpoint copies in the background while no change can be applied.
  size_t slice_rows = 8192;
  /// A side in memory that is no larger is copied whole into each checkpoint.
  size_t inline_bytes = size_t{1} << 20;

  /// Joins of tables that all have fewer rows run as they are written.
  size_t planned_rows = 16384;
  /// Rows that pass from one stage to the next at once, so that they stay in the cache.
  size_t stage_rows = 4096;
  /// What a sort or a grouping holds before it spills, however much room there is.
  size_t spill_bytes = SIZE_MAX;
  /// Sorted runs that are merged at once.
  size_t merged_runs = 64;

  /// Text that a reader cuts into records at once.
  size_t chunk_bytes = size_t{1} << 20;
  /// Rows that a reader of Parquet or Arrow gives at once.
  size_t scan_rows = 16384;
  /// Of Parquet output.
  size_t row_group_rows = size_t{1} << 18;
  size_t row_group_bytes = size_t{32} << 20;

  /// Turns on the checks that cost more than the work that they check.
  bool audits = false;

  /// Reads `3` or `7,notes=1`, and turns `audits` on. A bare number lowers every threshold to that
  /// many rows. No threshold can be raised. Throws error[usage].
  static Thresholds parse(std::string_view text);
  /// From the variable TENON_THRESHOLDS, if it is set.
  static Thresholds from_environment();
};

}  // namespace tenon
