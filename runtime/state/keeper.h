#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "common/first_failure.h"
#include "runtime/events/reports.h"
#include "runtime/state/journal.h"

namespace tenon::runtime {

/// Writes the generations of some journals to their store, in order. Nothing that is newer than a
/// checkpoint's mark may reach the store before its snapshot is taken; so whoever must write first
/// finishes that checkpoint's part.
///
/// All but `write_slice` need the tables to themselves. After a failure every call throws it.
class Keeper {
 public:
  Keeper(std::shared_ptr<Store> store, const Options& options);

  Store& store() const { return *store_; }
  /// How much goes to the store at once.
  size_t batch_bytes() const;
  bool is_saving() const { return is_saving_; }

  /// Writes all that has changed in a journal.
  void write(Journal& journal);
  /// Writes the copies that changes have forced, if they have outrun the checkpoint's thread.
  void relieve(Journal& journal);

  /// Marks the journals for a checkpoint. The last one's snapshot must have been taken.
  void begin_snapshot(std::vector<Journal*> journals, uint64_t name);

  /// The right to write, and what `copy_slice` found.
  struct Slice {
    std::unique_lock<std::mutex> turn;
    bool is_last = false;
  };
  /// Copies some owed rows. Probes may run meanwhile, but no change. Nothing once all is done.
  std::optional<Slice> copy_slice();
  /// Writes them once they are many, and takes the snapshot after the last. Changes may go on.
  void write_slice(Slice slice);

 private:
  bool copy_owed();
  void write_copies(bool is_last);
  void finish_generation();

  std::shared_ptr<Store> store_;
  std::shared_ptr<const Budget> budget_;
  size_t most_batch_bytes_;
  size_t slice_rows_;
  std::atomic<bool> is_saving_ = false;

  /// Guards the rest.
  std::mutex mutex_;
  /// Those whose generation is not yet written.
  std::vector<Journal*> marked_;
  std::optional<uint64_t> snapshot_;
  Changes batch_;
  FirstFailure failure_;
};

}  // namespace tenon::runtime
