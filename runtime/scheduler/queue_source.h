#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "runtime/events/source.h"

namespace tenon::runtime {

/// A source that gives what it was handed, in order. It has no first signal of its own.
class QueueSource final : public Source {
 public:
  void push(Event event) { events_.push_back(std::move(event)); }
  size_t size() const { return events_.size(); }

  std::optional<Event> poll() override {
    if (events_.empty()) {
      return std::nullopt;
    }
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

 private:
  std::deque<Event> events_;
};

}  // namespace tenon::runtime
