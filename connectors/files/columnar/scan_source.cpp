#include "connectors/files/columnar/scan_source.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "connectors/threads/flag.h"

namespace tenon::io {
namespace {

using runtime::Event;
using runtime::EventKind;
using Step = std::optional<FileScan::Step>;

/// Runs a scan on a thread of its own.
class ScanAhead {
 public:
  explicit ScanAhead(FileScan& scan)
      : scan_(scan), thread_([this](const std::stop_token& stop) { run(stop); }) {}
  ~ScanAhead() {
    thread_.request_stop();
    scan_.interrupt();
  }

  /// Readable while `take` would not wait.
  int descriptor() const { return ready_.descriptor(); }

  bool is_ready() {
    const std::scoped_lock lock(mutex_);
    return !steps_.empty() || is_over_;
  }

  /// As FileScan::next.
  Step take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !steps_.empty() || is_over_; });
    if (steps_.empty()) {
      if (failure_) {
        std::rethrow_exception(failure_);
      }
      return std::nullopt;
    }
    Step step = std::move(steps_.front());
    steps_.pop_front();
    held_bytes_ -= bytes_of(*step);
    if (steps_.empty() && !is_over_) {
      ready_.clear();
    }
    changed_.notify_all();
    return step;
  }

 private:
  static constexpr size_t kStepsAhead = 4;

  static size_t bytes_of(const FileScan::Step& step) {
    return value_bytes(step.event.batch, 0, step.event.batch.rows);
  }

  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto has_room = [this] {
      return steps_.size() < kStepsAhead && held_bytes_ / kStepsAhead < scan_.batch_bytes();
    };
    while (!is_over_ && changed_.wait(lock, stop, has_room) && !stop.stop_requested()) {
      lock.unlock();
      try {
        Step step = scan_.next();
        lock.lock();
        is_over_ = !step;
        if (step) {
          held_bytes_ += bytes_of(*step);
          steps_.push_back(std::move(*step));
        }
      } catch (...) {
        if (!lock.owns_lock()) {
          lock.lock();
        }
        failure_ = std::current_exception();
        is_over_ = true;
      }
      ready_.raise();
      changed_.notify_all();
    }
  }

  FileScan& scan_;
  Flag ready_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<FileScan::Step> steps_;
  size_t held_bytes_ = 0;
  std::exception_ptr failure_;
  bool is_over_ = false;
  std::jthread thread_;
};

class ScanSource final : public runtime::Source {
 public:
  ScanSource(std::unique_ptr<FileScan> scan, ScanManner manner)
      : scan_(std::move(scan)),
        is_live_(manner.is_live),
        follow_(manner.follow),
        reads_ahead_(manner.read_ahead) {
    const bool has_history = !is_live_ && !manner.skip_history;
    has_rows_ = is_live_ || has_history;
    signals_.push_back(has_history ? EventKind::HistoryStart : EventKind::Heartbeat);
    if (!has_rows_) {
      scan_->skip_known_files();
    }
    position_ = scan_->position();
    if (!has_rows_ && !follow_) {
      signals_.push_back(EventKind::End);
    } else if (is_live_) {
      ahead_.emplace(*scan_);
    }
  }

  std::optional<Event> poll() override {
    // No sooner: the tables' keys, which say what to skip, are known only now.
    if (has_rows_ && reads_ahead_ && !ahead_) {
      ahead_.emplace(*scan_);
    }
    if (signals_.empty() && has_rows_) {
      if (is_live_ && !ahead_->is_ready()) {
        return std::nullopt;
      }
      if (Step step = ahead_ ? ahead_->take() : scan_->next()) {
        position_ = step->position;
        progress_ = step->progress;
        return std::move(step->event);
      }
      finish();
    }
    if (signals_.empty()) {
      return follow_ ? next_of_new_files() : std::nullopt;
    }
    Event signal{.kind = signals_.front()};
    signals_.pop_front();
    return signal;
  }

  int wake_descriptor() const override { return is_live_ ? ahead_->descriptor() : -1; }

  std::optional<std::string> position() const override {
    return is_live_ ? std::nullopt : std::optional(position_.encode());
  }

  std::optional<double> progress() const override {
    return is_live_ ? std::nullopt : std::optional(progress_);
  }

  bool may_lag() const override { return follow_; }
  void look() override { wants_look_ = true; }
  bool has_caught_up() const override { return !wants_look_ && !is_behind_; }

 private:
  void finish() {
    has_rows_ = false;
    progress_ = 1;
    if (!is_live_) {
      ahead_.reset();
      position_ = scan_->position();
      signals_.push_back(EventKind::HistoryEnd);
    }
    if (!follow_) {
      signals_.push_back(EventKind::End);
    }
  }

  std::optional<Event> next_of_new_files() {
    Step step = scan_->next();
    if (!step) {
      // A look waits for the files that were known, and then for those that it finds.
      is_behind_ = std::exchange(wants_look_, false);
      scan_->look_for_files(is_behind_);
      step = scan_->next();
      is_behind_ = is_behind_ && step.has_value();
    }
    position_ = scan_->position();
    return step ? std::optional(std::move(step->event)) : std::nullopt;
  }

  std::unique_ptr<FileScan> scan_;
  bool is_live_;
  bool follow_;
  bool reads_ahead_;
  bool has_rows_ = false;
  bool wants_look_ = false;
  bool is_behind_ = false;
  ScanPosition position_;
  double progress_ = 0;
  std::deque<EventKind> signals_;
  std::optional<ScanAhead> ahead_;
};

}  // namespace

std::unique_ptr<runtime::Source> make_scan_source(std::unique_ptr<FileScan> scan,
                                                  ScanManner manner) {
  return std::make_unique<ScanSource>(std::move(scan), manner);
}

}  // namespace tenon::io
