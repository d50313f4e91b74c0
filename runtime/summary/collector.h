#pragma once

#include "common/budget.h"
#include "common/column.h"
#include "runtime/events/reports.h"

namespace tenon::runtime {

/// The memory of one operation, and where it goes on when that is used up.
class Workspace {
 public:
  /// `purpose` is as in an Account. The options must outlive it.
  Workspace(const Options& options, const std::string& purpose, bool may_spill = true);

  const Options& options() const { return options_; }
  const Account& account() const { return account_; }
  /// For the buffers of files, which must be had even when the rest is full.
  const Account& work_account() const { return work_; }
  /// The same, with that account for all.
  Workspace for_work() const {
    Workspace copy = *this;
    copy.account_ = work_;
    return copy;
  }
  /// How many rows to give at once.
  size_t batch_rows() const;

  /// Whether one who holds this much should spill rather than grow.
  bool is_full(size_t bytes) const;

  uint64_t spilled_bytes = 0;

 private:
  const Options& options_;
  bool can_spill_;
  Account work_;
  Account account_;
};

/// Takes rows in their order, and gives others once it has them all. So nothing that it gives
/// depends on how many threads made its input, nor on whether it spilled.
class Collector {
 public:
  virtual ~Collector() = default;

  virtual void take(const Batch& rows) = 0;
  /// After the last `take`. A batch is never empty.
  virtual std::optional<Batch> next() = 0;
};

}  // namespace tenon::runtime
