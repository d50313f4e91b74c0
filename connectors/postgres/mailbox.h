#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/portion.h"
#include "connectors/postgres/position.h"
#include "connectors/threads/flag.h"
#include "runtime/events/source.h"

namespace tenon::io::postgres {

/// An event for one of the streams of a database.
struct Letter {
  size_t stream = 0;
  runtime::Event event;
  /// From where that stream would give it again.
  Cursor before;
  /// It comes after all that the server held at this look.
  uint64_t look = 0;
};

/// Carries the events of a database from the thread that reads them to the scheduler, in one order.
///
/// The scheduler asks each stream by itself, prefers build sides, and may read driving rows ahead.
/// So a stream gets an event only when all earlier ones are taken, and a build side only when the
/// driving rows among those have been joined too, which the end of their Origin shows.
class Mailbox {
 public:
  struct Stream {
    bool gives_output = false;
    /// Its events pass driving rows that are held, since those may be waiting for them.
    bool is_awaited = false;
    Cursor start;
  };

  /// A checkpoint may hold part of a transaction, so a job that `is_resumed` begins within one.
  Mailbox(Portion portion, bool is_resumed)
      : portion_(std::move(portion)), is_posting_part_(is_resumed), has_given_part_(is_resumed) {}

  /// Before anything else.
  size_t add(const Stream& stream);

  // For the thread that reads.

  /// It is raised when there is room or a new look.
  const Flag& bell() const { return bell_; }
  bool has_room();
  /// `after` has a cursor for each stream. Driving rows of other sources wait until a post
  /// `is_whole`.
  void post(std::vector<Letter> letters, std::span<const Cursor> after, bool is_whole);
  /// It is thrown after the letters.
  void fail(std::exception_ptr failure);
  void set_hindrance(std::string hindrance);
  uint64_t last_look() const;
  /// No stream's checkpoint needs the log before this.
  Lsn saved_lsn() const;

  // For the scheduler's thread; see runtime::Source.

  std::optional<runtime::Event> take(size_t stream);
  int wake_descriptor(size_t stream) const { return boxes_[stream].flag.descriptor(); }
  Cursor cursor(size_t stream) const;
  bool can_save(size_t stream) const;
  void note_saved(size_t stream, Lsn lsn);
  /// If so, the order of the letters is all that driving rows need.
  bool has_driving_stream() const { return has_driving_stream_; }
  bool is_within_transaction() const { return has_given_part_ && !has_driving_stream_; }
  uint64_t look();
  bool has_answered(uint64_t look) const { return answered_ >= look; }
  std::string hindrance() const;

 private:
  struct Entry {
    Letter letter;
    uint64_t number = 0;
    bool ends_whole = false;
    size_t bytes = 0;
    /// Small columns reserve nothing themselves.
    Reservation overhead;
  };
  struct Box {
    Stream stream;
    Cursor after;
    Lsn saved = 0;
    std::deque<Entry> entries;
    Flag flag;
    bool is_raised = false;
  };

  bool is_next(const Box& box) const;
  runtime::Event pop(Box& box);
  void raise_flags();

  Portion portion_;
  Flag bell_;
  bool has_driving_stream_ = false;

  mutable std::mutex mutex_;
  std::deque<Box> boxes_;
  uint64_t posted_ = 0;
  size_t bytes_ = 0;
  bool is_posting_part_;
  bool wants_room_ = false;
  /// What a driving row waits for may lie beyond a full mailbox.
  bool is_starved_ = false;
  uint64_t looks_ = 0;
  std::exception_ptr failure_;
  std::string hindrance_;

  // Only the scheduler's thread uses these.
  bool has_given_part_;
  uint64_t answered_ = 0;
  /// Of the last driving rows, and of the last of those that were part of a snapshot.
  std::weak_ptr<const runtime::Origin> unjoined_;
  std::weak_ptr<const runtime::Origin> unjoined_history_;
};

}  // namespace tenon::io::postgres
