#include "runtime/summary/collector.h"

namespace tenon::runtime {
namespace {

/// Less than this is not worth a file.
constexpr size_t kLeastHeld = size_t{512} << 10;
/// With less room than this, the little that is held counts as rows on their way.
constexpr size_t kLeastRoom = size_t{16} << 20;

}  // namespace

Workspace::Workspace(const Options& options, const std::string& purpose, bool may_spill)
    : options_(options),
      can_spill_(may_spill && options.open_spill_file),
      work_(options.budget, Budget::Use::Work, purpose),
      account_(options.budget, Budget::Use::State, purpose) {
  if (can_spill_ && account_.room() < kLeastRoom) {
    account_ = work_;
  }
}

size_t Workspace::batch_rows() const {
  const Thresholds& thresholds = options_.thresholds;
  return options_.threads > 1 ? thresholds.batch_rows
                              : std::min(thresholds.batch_rows, thresholds.stage_rows);
}

/// What it holds may be about to double, and other operations need room too.
bool Workspace::is_full(size_t bytes) const {
  return can_spill_ &&
         (bytes > options_.thresholds.spill_bytes ||
          (bytes > kLeastHeld && bytes / 2 * 3 > options_.budget->room(Budget::Use::State)));
}

}  // namespace tenon::runtime
