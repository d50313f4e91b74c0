#include "job/checkpoint/checkpoint_schedule.h"

#include <algorithm>
#include <utility>

namespace tenon::job {
namespace {

/// An idle job commits this often, so that its stamp and its transactional ids do not expire.
constexpr int64_t kStampRenewal = 600 * runtime::kSecond;
/// How soon to look again whether a checkpoint has been written.
constexpr int64_t kLookAgain = 2 * runtime::kMillisecond;

}  // namespace

CheckpointSchedule::CheckpointSchedule(Setting setting)
    : run_(std::move(setting)), transactions_(run_.checkpointer.transactions()) {
  // A commit at the start tells an instance that was fenced that it must not come back.
  const bool is_due = transactions_ != nullptr || run_.checkpointer.is_outdated();
  has_news_ = is_due || !run_.checkpointer.has_checkpoint();
  next_save_ = is_due || run_.is_urgent ? 0 : run_.checkpointer.interval();
}

bool CheckpointSchedule::can_save() const {
  return run_.parts.engine.can_save() &&
         std::ranges::all_of(run_.parts.sources, &runtime::Source::can_save);
}

int64_t CheckpointSchedule::tend(int64_t now) {
  const Checkpointer& checkpointer = run_.checkpointer;
  if (checkpointer.is_saving() && checkpointer.has_written()) {
    end_save();
    // A group may wait for it.
    return now;
  }
  if (transactions_ != nullptr) {
    heed_transactions(now);
  }
  // One that falls due during the backfill is taken as soon as that ends.
  if (!checkpointer.is_saving() && now >= next_save_) {
    begin_save();
  }
  run_.board.note_unsaved(has_news_ || checkpointer.is_saving());
  if (checkpointer.is_saving()) {
    return now + kLookAgain;
  }
  return has_news_ && next_save_ > now ? next_save_ : INT64_MAX;
}

void CheckpointSchedule::heed_transactions(int64_t now) {
  const bool is_awaited = transactions_->is_awaited();
  has_news_ |= is_awaited || transactions_->has_messages() || now - next_save_ >= kStampRenewal;
  next_save_ = is_awaited ? now : next_save_;
}

void CheckpointSchedule::begin_save() {
  if (has_news_ && can_save()) {
    run_.board.use_output([&] { run_.checkpointer.begin_save(run_.parts); });
    has_news_ = false;
  }
}

void CheckpointSchedule::end_save() {
  if (run_.checkpointer.is_saving()) {
    run_.checkpointer.end_save(run_.parts);
    run_.board.note_checkpoint();
    next_save_ = run_.clock.now() + run_.checkpointer.interval();
    run_.on_saved();
  }
}

void CheckpointSchedule::save_last() {
  end_save();
  // The rejects of a table that was reloaded belong to the last transaction too.
  run_.parts.reports.flush();
  has_news_ |= transactions_ != nullptr;
  begin_save();
  end_save();
}

}  // namespace tenon::job
