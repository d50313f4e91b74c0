#include "connectors/postgres/mailbox.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tenon::io::postgres {
namespace {

/// What a letter takes beside its values, and each of its columns.
constexpr size_t kLetterBytes = 512;
constexpr size_t kColumnBytes = 256;

}  // namespace

size_t Mailbox::add(const Stream& stream) {
  Box& box = boxes_.emplace_back();
  box.stream = stream;
  box.after = stream.start;
  box.saved = stream.start.lsn;
  has_driving_stream_ |= stream.gives_output;
  return boxes_.size() - 1;
}

bool Mailbox::has_room() {
  const std::scoped_lock lock(mutex_);
  wants_room_ = bytes_ > portion_.bytes() && !is_starved_;
  return !wants_room_;
}

void Mailbox::post(std::vector<Letter> letters, std::span<const Cursor> after, bool is_whole) {
  const std::scoped_lock lock(mutex_);
  if (letters.empty() && is_whole && is_posting_part_) {
    letters.push_back({.before = after[0]});
  }
  // The budget may refuse one, and then none may be taken, since the cursors would not cover it.
  std::vector<Entry> entries;
  entries.reserve(letters.size());
  for (Letter& letter : letters) {
    const Batch& batch = letter.event.batch;
    const size_t overhead = kLetterBytes + (batch.columns.size() * kColumnBytes);
    const size_t bytes = overhead + value_bytes(batch, 0, batch.rows);
    const bool ends_whole = is_whole && &letter == &letters.back();
    entries.push_back(
        {std::move(letter), ++posted_, ends_whole, bytes, Reservation(portion_.account, overhead)});
  }
  for (Entry& entry : entries) {
    Box& box = boxes_[entry.letter.stream];
    bytes_ += entry.bytes;
    box.entries.push_back(std::move(entry));
  }
  for (size_t stream = 0; stream < boxes_.size(); ++stream) {
    boxes_[stream].after = after[stream];
  }
  if (!letters.empty()) {
    is_posting_part_ = !is_whole;
    is_starved_ = false;
    raise_flags();
  }
}

void Mailbox::raise_flags() {
  for (Box& box : boxes_) {
    if (!std::exchange(box.is_raised, true)) {
      box.flag.raise();
    }
  }
}

void Mailbox::fail(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
  raise_flags();
}

bool Mailbox::is_next(const Box& box) const {
  return std::ranges::none_of(boxes_, [&](const Box& other) {
    return !other.entries.empty() && other.entries.front().number < box.entries.front().number;
  });
}

std::optional<runtime::Event> Mailbox::take(size_t stream) {
  const std::scoped_lock lock(mutex_);
  Box& box = boxes_[stream];
  const bool is_behind_rows = !box.stream.gives_output && !unjoined_.expired();
  const bool may_pass = is_behind_rows && box.stream.is_awaited;
  if (!box.entries.empty() && (may_pass || (!is_behind_rows && is_next(box)))) {
    return pop(box);
  }
  if (failure_ && (bytes_ == 0 || may_pass)) {
    std::rethrow_exception(failure_);
  }
  if (may_pass && !std::exchange(is_starved_, true)) {
    bell_.raise();
  }
  // What stands in its way is taken or joined on this thread, which then asks again.
  if (std::exchange(box.is_raised, false)) {
    box.flag.clear();
  }
  return std::nullopt;
}

runtime::Event Mailbox::pop(Box& box) {
  Entry entry = std::move(box.entries.front());
  box.entries.pop_front();
  bytes_ -= entry.bytes;
  if (wants_room_ && bytes_ <= portion_.bytes() / 2) {
    wants_room_ = false;
    bell_.raise();
  }
  Letter& letter = entry.letter;
  has_given_part_ = !entry.ends_whole;
  answered_ = std::max(answered_, letter.look);
  if (box.stream.gives_output && letter.event.origin) {
    unjoined_ = letter.event.origin;
    if (letter.before.lsn == 0) {
      unjoined_history_ = unjoined_;
    }
  }
  return std::move(letter.event);
}

Cursor Mailbox::cursor(size_t stream) const {
  const std::scoped_lock lock(mutex_);
  const Box& box = boxes_[stream];
  return box.entries.empty() ? box.after : box.entries.front().letter.before;
}

bool Mailbox::can_save(size_t stream) const {
  return cursor(stream).lsn != 0 && unjoined_history_.expired();
}

void Mailbox::note_saved(size_t stream, Lsn lsn) {
  const std::scoped_lock lock(mutex_);
  boxes_[stream].saved = lsn;
}

Lsn Mailbox::saved_lsn() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::min(boxes_ | std::views::transform(&Box::saved));
}

uint64_t Mailbox::look() {
  const std::scoped_lock lock(mutex_);
  bell_.raise();
  return ++looks_;
}

uint64_t Mailbox::last_look() const {
  const std::scoped_lock lock(mutex_);
  return looks_;
}

void Mailbox::set_hindrance(std::string hindrance) {
  const std::scoped_lock lock(mutex_);
  hindrance_ = std::move(hindrance);
}

std::string Mailbox::hindrance() const {
  const std::scoped_lock lock(mutex_);
  return hindrance_;
}

}  // namespace tenon::io::postgres
