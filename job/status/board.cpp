#include "job/status/board.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace tenon::job {
namespace {

/// A write that is shorter is work, and no wait.
constexpr std::chrono::milliseconds kLeastOutputWait{500};

double seconds_in(Board::Clock::duration duration) {
  return std::max(std::chrono::duration<double>(duration).count(), 0.0);
}

}  // namespace

class Board::Observed final : public runtime::SourceAdapter {
 public:
  Observed(std::unique_ptr<Source> inner, Stream& stream, bool drives)
      : SourceAdapter(std::move(inner)), stream_(stream), drives_(drives) {}

  std::optional<runtime::Event> poll() override {
    const Span span(stream_.polled_since, true);
    std::optional<runtime::Event> event = inner_->poll();
    if (event && event->kind == runtime::EventKind::End) {
      stream_.vitals->note_end();
    } else if (event && event->kind == runtime::EventKind::Rows && event->batch.rows > 0) {
      stream_.last_row = Clock::now();
      if (drives_) {
        stream_.read_at.push_back(stream_.last_row);
      }
    }
    return event;
  }

  void look() override {
    const Span span(stream_.polled_since, true);
    inner_->look();
  }

 private:
  Stream& stream_;
  bool drives_;
};

void Board::start_over() {
  is_ready_ = false;
  await(Awaited::Sources, "its inputs to be opened again");
  const std::scoped_lock lock(mutex_);
  streams_.clear();
}

Board::Stream* Board::stream_of(size_t port) {
  const auto stream = std::ranges::find(streams_, port, &Stream::port);
  return stream == streams_.end() ? nullptr : &*stream;
}

std::shared_ptr<io::Vitals> Board::add_source(size_t port, const std::string& name) {
  if (!is_watched_) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  // A file may be read in two roles, and no two series may have the same labels.
  std::string distinct = name;
  for (int count = 2; std::ranges::contains(streams_, distinct, &Stream::name); ++count) {
    distinct = fmt::format("{}#{}", name, count);
  }
  return streams_.emplace_back(port, std::move(distinct)).vitals;
}

std::unique_ptr<runtime::Source> Board::observe(size_t port,
                                                std::unique_ptr<runtime::Source> source,
                                                bool drives) {
  Stream* const stream = stream_of(port);
  if (stream == nullptr) {
    return source;
  }
  return std::make_unique<Observed>(std::move(source), *stream, drives);
}

void Board::await(Awaited awaited, std::string wait) {
  const std::scoped_lock lock(mutex_);
  const uint64_t rows = published_.latencies.rows;
  if (std::exchange(rows_at_wait_, rows) != rows || published_.awaited != awaited) {
    waiting_since_ = Clock::now();
  }
  published_.awaited = awaited;
  published_.wait = std::move(wait);
}

void Board::publish(runtime::Metrics engine, std::vector<TableStatus> tables) {
  const std::scoped_lock lock(mutex_);
  published_.engine = std::move(engine);
  published_.tables = std::move(tables);
}

void Board::note_applied(size_t port, const runtime::Event& event, size_t begin, size_t end) {
  Stream* const stream = stream_of(port);
  if (stream == nullptr || stream->read_at.empty() || event.kind != runtime::EventKind::Rows ||
      begin == end) {
    return;
  }
  const double seconds = seconds_in(Clock::now() - stream->read_at.front());
  if (end == event.batch.rows) {
    stream->read_at.pop_front();
  }
  const std::scoped_lock lock(mutex_);
  published_.latencies.add(seconds, end - begin);
}

void Board::note_unsaved(bool has_unsaved) {
  if (takes_checkpoints_ && has_unsaved == unsaved_since_.has_value()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  takes_checkpoints_ = true;
  unsaved_since_ = has_unsaved ? std::optional(Clock::now()) : std::nullopt;
}

void Board::note_checkpoint(Clock::duration age) {
  const std::scoped_lock lock(mutex_);
  takes_checkpoints_ = true;
  checkpoint_at_ = Clock::now() - age;
  unsaved_since_.reset();
}

SourceStatus Board::status_of(const Stream& stream, Clock::time_point now) const {
  SourceStatus status{stream.vitals->report(now), stream.name,
                      seconds_in(now - stream.last_row.load())};
  // A member of a group waits for the output within its reading.
  const Clock::time_point since = stream.polled_since;
  if (status.stall.empty() && since != Clock::time_point() &&
      now - since >= io::Vitals::kUntilStalled && output_since_.load() == Clock::time_point()) {
    status.stall = fmt::format("a read has not returned for {:.0f} s", seconds_in(now - since));
  }
  return status;
}

Snapshot Board::snapshot() const {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  const auto age_of = [&](Clock::time_point time) { return seconds_in(now - time); };
  Snapshot snapshot = published_;
  snapshot.is_watched = is_watched_;
  snapshot.is_ready = is_ready_;
  snapshot.waited = snapshot.awaited == Awaited::Nothing ? 0 : age_of(waiting_since_);
  const Clock::time_point blocked = output_since_;
  if (blocked != Clock::time_point() && now - blocked >= kLeastOutputWait) {
    snapshot.awaited = Awaited::Output;
    snapshot.wait = "its output";
    snapshot.waited = age_of(blocked);
  }
  for (const Stream& stream : streams_) {
    snapshot.sources.push_back(status_of(stream, now));
  }
  snapshot.checkpoint_age = checkpoint_at_.transform(age_of);
  if (takes_checkpoints_) {
    snapshot.unsaved = age_of(unsaved_since_.value_or(now));
  }
  return snapshot;
}

}  // namespace tenon::job
