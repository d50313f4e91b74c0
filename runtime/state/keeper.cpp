#include "runtime/state/keeper.h"

#include <algorithm>

#include "common/invariant.h"

namespace tenon::runtime {

Keeper::Keeper(std::shared_ptr<Store> store, const Options& options)
    : store_(std::move(store)),
      budget_(options.budget),
      most_batch_bytes_(options.thresholds.store_bytes),
      slice_rows_(options.thresholds.slice_rows) {}

/// A batch is not reserved, as it is what frees memory. So it takes only a part of the room.
size_t Keeper::batch_bytes() const {
  constexpr uint64_t kLeastBytes = uint64_t{4} << 20;
  const uint64_t share = std::min(budget_->limit() / 20, budget_->room(Budget::Use::State) / 4);
  return std::min(most_batch_bytes_, std::max(share, kLeastBytes));
}

bool Keeper::copy_owed() {
  return std::ranges::all_of(
      marked_, [&](Journal* journal) { return journal->take_owed(batch_, slice_rows_); });
}

void Keeper::write_copies(bool is_last) {
  if (batch_.bytes() >= (is_last ? 1 : batch_bytes())) {
    store_->write(batch_);
    batch_.clear();
  }
  if (!is_last) {
    return;
  }
  std::ranges::for_each(std::exchange(marked_, {}), &Journal::note_written);
  if (snapshot_) {
    store_->snapshot(*snapshot_);
    snapshot_.reset();
    is_saving_ = false;
  }
}

void Keeper::finish_generation() {
  while (!marked_.empty()) {
    write_copies(copy_owed());
  }
}

void Keeper::write(Journal& journal) {
  const std::scoped_lock turn(mutex_);
  failure_.guard([&] {
    finish_generation();
    journal.mark(false);
    marked_ = {&journal};
    finish_generation();
  });
}

void Keeper::relieve(Journal& journal) {
  if (journal.copied_bytes() <= batch_bytes()) {
    return;
  }
  const std::scoped_lock turn(mutex_);
  failure_.guard([&] {
    journal.take_owed(batch_, 0);
    write_copies(false);
  });
}

void Keeper::begin_snapshot(std::vector<Journal*> journals, uint64_t name) {
  const std::scoped_lock turn(mutex_);
  failure_.guard([&] {
    invariant(!snapshot_ && !journals.empty(), "one checkpoint is taken at a time");
    for (Journal* const journal : journals) {
      journal->mark(true);
    }
    marked_ = std::move(journals);
    snapshot_ = name;
    is_saving_ = true;
  });
}

std::optional<Keeper::Slice> Keeper::copy_slice() {
  Slice slice{std::unique_lock(mutex_)};
  failure_.guard([&] { slice.is_last = copy_owed(); });
  return snapshot_ ? std::optional(std::move(slice)) : std::nullopt;
}

void Keeper::write_slice(Slice slice) {
  failure_.guard([&] { write_copies(slice.is_last); });
}

}  // namespace tenon::runtime
