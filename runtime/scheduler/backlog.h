#pragma once

#include <cstdint>
#include <deque>

#include "common/budget.h"
#include "runtime/events/source.h"

namespace tenon::runtime {

/// Driving events that have been read, and not yet offered. Reading ahead lets their waits overlap.
class Backlog {
 public:
  struct Entry {
    Event event;
    /// See CatchUp::ticket.
    uint64_t ticket = 0;
    Reservation memory;
  };

  explicit Backlog(Account account) : account_(std::move(account)) {}

  bool empty() const { return entries_.empty(); }
  size_t size() const { return entries_.size(); }
  const Entry& front() const { return entries_.front(); }
  /// Whether the budget can spare another event.
  bool has_room() const;
  size_t rows() const;
  /// Of its first record; null if it holds only signals.
  const Origin* first_origin() const;

  void push(Event event, uint64_t ticket);
  Event pop();

 private:
  Account account_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace tenon::runtime
