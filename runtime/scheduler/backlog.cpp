#include "runtime/scheduler/backlog.h"

#include <algorithm>
#include <utility>

#include "runtime/events/sizes.h"

namespace tenon::runtime {
namespace {

constexpr size_t kMostBytes = size_t{256} << 20;
/// An event keeps its columns and the text that they were read from. Its source has reserved both.
constexpr size_t kCopies = 4;
/// What an event takes beside its values.
constexpr size_t kEventBytes = 1024;

}  // namespace

bool Backlog::has_room() const {
  return empty() || bytes_ < account_.batch_bytes(kMostBytes, kCopies);
}

size_t Backlog::rows() const {
  return std::ranges::fold_left(entries_, size_t{0}, [](size_t rows, const Entry& entry) {
    return rows + entry.event.batch.rows;
  });
}

const Origin* Backlog::first_origin() const {
  const auto first = std::ranges::find_if(
      entries_, [](const Entry& entry) { return entry.event.origin != nullptr; });
  return first == entries_.end() ? nullptr : first->event.origin.get();
}

void Backlog::push(Event event, uint64_t ticket) {
  bytes_ += kEventBytes + value_bytes(event.batch, 0, event.batch.rows);
  entries_.push_back({std::move(event), ticket, Reservation(account_, kEventBytes)});
}

Event Backlog::pop() {
  Event event = std::move(entries_.front().event);
  entries_.pop_front();
  bytes_ -= kEventBytes + value_bytes(event.batch, 0, event.batch.rows);
  return event;
}

}  // namespace tenon::runtime
