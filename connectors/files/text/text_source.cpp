#include "connectors/files/text/text_source.h"

#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include "connectors/bytes/byte_scan.h"
#include "connectors/files/text/json_doubts.h"
#include "connectors/files/text/read_ahead.h"

namespace tenon::io {
namespace {

using runtime::Event;
using runtime::EventKind;

/// Where the records of one decoded run stand in their file.
class Records {
 public:
  Records(std::shared_ptr<const Chunk> chunk, std::vector<RecordSpan> spans, size_t end)
      : chunk_(std::move(chunk)),
        spans_(std::move(spans)),
        reserved_(Account::current(), spans_.capacity() * sizeof(RecordSpan)),
        end_(end) {}

  size_t size() const { return spans_.size(); }

  runtime::Place place_of(size_t row) const {
    const auto [begin, end] = spans_.at(row);
    return {.source = chunk_->start.path,
            .position = fmt::format("line {}", line_at(begin)),
            .raw = std::string(chunk_->text().substr(begin, end - begin))};
  }

  /// `row` may be `size()`.
  std::string position_before(size_t row) const {
    const size_t offset = row < spans_.size() ? spans_[row].begin : end_;
    Mark mark = chunk_->start;
    if (offset > 0) {
      mark.offset += offset;
      mark.unread -= offset;
      mark.line = line_at(offset);
      mark.tail = Digest::of_last(chunk_->text().substr(0, offset));
    }
    return chunk_->other_files.encode(&mark);
  }

 private:
  /// Counts on from the last answer, so that rejecting every row takes linear time.
  uint64_t line_at(size_t offset) const {
    const std::scoped_lock lock(mutex_);
    if (offset < counted_) {
      counted_ = lines_ = 0;
    }
    lines_ += count_line_ends(chunk_->text().substr(counted_, offset - counted_));
    counted_ = offset;
    return chunk_->start.line + lines_;
  }

  std::shared_ptr<const Chunk> chunk_;
  std::vector<RecordSpan> spans_;
  Reservation reserved_;
  size_t end_;
  mutable std::mutex mutex_;
  mutable size_t counted_ = 0;
  mutable size_t lines_ = 0;
};

class TextOrigin final : public runtime::Origin {
 public:
  TextOrigin(std::shared_ptr<const Records> records, size_t first)
      : records_(std::move(records)), first_(first) {}

  runtime::Place place_of(size_t row) const override { return records_->place_of(first_ + row); }
  std::string position_before(size_t row) const override {
    return records_->position_before(first_ + row);
  }

 private:
  std::shared_ptr<const Records> records_;
  size_t first_;
};

class TextSource final : public runtime::Source {
 public:
  TextSource(std::unique_ptr<Feed> feed, size_t threads, const ReadPlan& plan)
      : feed_(std::move(feed)),
        threads_(threads),
        chunk_(plan.chunk),
        doubts_(plan),
        settled_marks_(feed_->marks()) {}

  std::optional<Event> poll() override {
    const AccountScope scope(chunk_.account);
    if (phase_ == Phase::Unopened) {
      phase_ = feed_->has_history() ? Phase::History : Phase::Live;
      return Event{.kind = feed_->has_history() ? EventKind::HistoryStart : EventKind::Heartbeat};
    }
    while (!records_ || next_row_ == records_->size()) {
      if (phase_ == Phase::Ended) {
        return std::nullopt;
      }
      std::optional<Done> done = next_run();
      if (!done) {
        return signal_of_pause();
      }
      begin_run(std::move(*done));
    }
    return next_event();
  }

  int wake_descriptor() const override { return feed_->wake_descriptor(); }

  std::optional<std::string> position() const override {
    if (!settled_marks_) {
      return std::nullopt;
    }
    return records_ ? records_->position_before(next_row_) : settled_marks_->encode(nullptr);
  }

  std::optional<double> progress() const override {
    if (!feed_->has_history()) {
      return std::nullopt;
    }
    return phase_ > Phase::History ? 1.0 : progress_;
  }

  bool may_lag() const override { return feed_->may_lag(); }

  void look() override {
    wants_look_ = true;
    take_look();
  }

  bool has_caught_up() const override {
    const bool is_mid_chunk =
        records_ && (next_row_ < records_->size() || run_.decoded.end < run_.job.chunk->size);
    return !wants_look_ && !is_mid_chunk && feed_->has_caught_up();
  }

 private:
  /// During the history the feed may be another thread's.
  void take_look() {
    if (phase_ == Phase::Live && std::exchange(wants_look_, false)) {
      const AccountScope scope(chunk_.account);
      feed_->look();
    }
  }

  enum class Phase { Unopened, History, Live, Ended };

  std::optional<Done> next_run() {
    if (run_.job.chunk && run_.decoded.end < run_.job.chunk->size) {
      return run_job(run_.job, run_.decoded.end);
    }
    // An input of one chunk is not worth a thread.
    const bool has_more = run_.job.chunk && (progress_ < 1 || run_.job.chunk->is_followed);
    if (phase_ == Phase::History && threads_ > 1 && has_more && !ahead_) {
      ahead_.emplace(*feed_, threads_, chunk_);
    }
    if (ahead_) {
      return ahead_->take();
    }
    std::optional<Job> job =
        phase_ == Phase::History ? feed_->next_of_history() : feed_->next_live();
    return job ? std::optional(run_job(std::move(*job))) : std::nullopt;
  }

  std::optional<Event> signal_of_pause() {
    ahead_.reset();
    run_ = {};
    records_.reset();
    settled_marks_ = feed_->marks();
    if (phase_ == Phase::History || feed_->ended()) {
      doubts_.report_absent_keys();
    }
    if (phase_ == Phase::History) {
      phase_ = Phase::Live;
      take_look();
      return Event{.kind = EventKind::HistoryEnd};
    }
    if (!feed_->ended()) {
      return std::nullopt;
    }
    phase_ = Phase::Ended;
    return Event{.kind = EventKind::End};
  }

  void begin_run(Done done) {
    run_ = std::move(done);
    doubts_.note(*run_.job.chunk, run_.decoded);
    records_ = std::make_shared<Records>(run_.job.chunk, std::move(run_.decoded.records),
                                         run_.decoded.end);
    progress_ = run_.job.chunk->progress;
    next_row_ = next_fault_ = 0;
  }

  /// One bad record, or the rows up to the next.
  Event next_event() {
    Decoded& decoded = run_.decoded;
    Event event{.origin = std::make_shared<TextOrigin>(records_, next_row_)};
    const bool has_fault = next_fault_ < decoded.faults.size();
    const size_t end = has_fault ? decoded.faults[next_fault_].row : records_->size();
    if (end == next_row_) {
      event.kind = EventKind::Malformed;
      event.fault = std::move(decoded.faults[next_fault_++].message);
      ++next_row_;
      return event;
    }
    event.kind = EventKind::Rows;
    event.batch = decoded.batch.slice(next_row_, end - next_row_);
    if (!decoded.ops.empty()) {
      event.ops.assign(decoded.ops.data() + next_row_, decoded.ops.data() + end);
    }
    next_row_ = end;
    return event;
  }

  std::unique_ptr<Feed> feed_;
  size_t threads_;
  Portion chunk_;
  JsonDoubts doubts_;
  std::optional<ReadAhead> ahead_;
  Phase phase_ = Phase::Unopened;
  /// The position while no run is under way.
  std::optional<Marks> settled_marks_;
  double progress_ = 0;
  bool wants_look_ = false;

  Done run_;
  std::shared_ptr<const Records> records_;
  size_t next_row_ = 0;
  size_t next_fault_ = 0;
};

}  // namespace

std::unique_ptr<runtime::Source> make_text_source(std::unique_ptr<Feed> feed, size_t threads,
                                                  const ReadPlan& plan) {
  return std::make_unique<TextSource>(std::move(feed), threads, plan);
}

}  // namespace tenon::io
