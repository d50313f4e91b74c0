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

class Adapter : public Source {
 public:
  explicit Adapter(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  int wake_descriptor() const override { return inner_->wake_descriptor(); }
  bool sets_own_watermark() const override { return inner_->sets_own_watermark(); }
  std::optional<std::string> position() const override { return inner_->position(); }
  void commit(std::string_view position) override { inner_->commit(position); }
  std::optional<double> progress() const override { return inner_->progress(); }

 protected:
  std::unique_ptr<Source> inner_;
};

class HistorySource final : public Adapter {
 public:
  using Adapter::Adapter;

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

class ClosedSource final : public Adapter {
 public:
  ClosedSource(std::unique_ptr<Source> inner, Error refusal)
      : Adapter(std::move(inner)), refusal_(std::move(refusal)) {}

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

class TableSource final : public Adapter {
 public:
  TableSource(std::unique_ptr<Source> inner, std::string name, Supervisor& supervisor,
              bool may_warn)
      : Adapter(std::move(inner)),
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
      return fmt::format("the load of {} ({} so far)", name_, counted(rows_, "row"));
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
