#include "job/inputs/source_adapters.h"

#include <array>
#include <utility>

#include <fmt/format.h>

#include "job/spec/wording.h"
#include "runtime/scheduler/clock.h"
#include "runtime/scheduler/wait_timer.h"

namespace tenon::job {
namespace {

using runtime::Event;
using runtime::EventKind;
using runtime::Source;
using runtime::SourceAdapter;

class HistorySource final : public SourceAdapter {
 public:
  using SourceAdapter::SourceAdapter;

  std::optional<Event> poll() override {
    std::optional<Event> event = inner_->poll();
    if (event && std::exchange(is_first_, false) && event->kind == EventKind::Heartbeat) {
      event->kind = EventKind::HistoryStart;
    }
    return event;
  }

 private:
  bool is_first_ = true;
};

class ClosedSource final : public SourceAdapter {
 public:
  ClosedSource(std::unique_ptr<Source> inner, Error refusal)
      : SourceAdapter(std::move(inner)), refusal_(std::move(refusal)) {}

  std::optional<Event> poll() override {
    std::optional<Event> event = inner_->poll();
    if (event && event->batch.rows > 0) {
      throw Error(refusal_);
    }
    return event;
  }

 private:
  Error refusal_;
};

class TableSource final : public SourceAdapter {
 public:
  TableSource(std::unique_ptr<Source> inner, std::string name, Supervisor& supervisor,
              bool may_warn)
      : SourceAdapter(std::move(inner)),
        name_(std::move(name)),
        supervisor_(supervisor),
        may_warn_(may_warn) {}

  std::optional<Event> poll() override {
    while (true) {
      report();
      if (std::optional<Event> event = inner_->poll()) {
        rows_ += event->batch.rows;
        // A topic never ends, so its table is its history.
        if (event->kind == EventKind::HistoryEnd) {
          event->kind = EventKind::End;
        }
        has_records_ |= event->kind == EventKind::Rows || event->kind == EventKind::Malformed;
        if (event->kind == EventKind::End && !has_records_ && may_warn_) {
          supervisor_.warn(fmt::format("the input of the table \"{}\" has no rows", name_), {});
        }
        return event;
      }
      const std::array descriptors = {wake_descriptor()};
      const int64_t nap = descriptors[0] < 0 ? runtime::kMillisecond : kProgressInterval;
      clock_.sleep(descriptors, clock_.now() + nap);
    }
  }

 private:
  void report() {
    const int64_t now = clock_.now();
    const auto state = [&] {
      const std::string reason = hindrance();
      return fmt::format("the load of {} ({} so far){}{}", name_, counted(rows_, "row"),
                         reason.empty() ? "" : "; ", reason);
    };
    if (const std::optional<int64_t> waited = timer_.still_waiting(now)) {
      supervisor_.on_wait(state(), *waited);
    }
    if (now >= next_progress_ && supervisor_.wants_progress()) {
      next_progress_ = now + kProgressInterval;
      supervisor_.on_progress("waiting for " + state(), progress());
    }
  }

  std::string name_;
  Supervisor& supervisor_;
  bool may_warn_;
  bool has_records_ = false;
  uint64_t rows_ = 0;
  runtime::SystemClock clock_;
  runtime::WaitTimer timer_;
  int64_t next_progress_ = kProgressDelay;
};

}  // namespace

std::unique_ptr<Source> as_table(std::unique_ptr<Source> source, std::string name,
                                 Supervisor& supervisor, bool is_whole) {
  return std::make_unique<TableSource>(std::move(source), std::move(name), supervisor, is_whole);
}

std::unique_ptr<Source> as_history(std::unique_ptr<Source> source) {
  return std::make_unique<HistorySource>(std::move(source));
}

std::unique_ptr<Source> as_closed(std::unique_ptr<Source> source, Error refusal) {
  return std::make_unique<ClosedSource>(std::move(source), std::move(refusal));
}

}  // namespace tenon::job
