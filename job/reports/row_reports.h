#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "connectors/kafka/topic_log.h"
#include "job/files/log_file.h"
#include "job/inputs/bound_job.h"
#include "runtime/engine.h"

namespace tenon::job {

/// Tells of the rows that give no output: `--rejects`, `--misses`, and the warnings of late rows.
class RowReports {
 public:
  explicit RowReports(BoundJob& job) : job_(job) {}

  /// The job's, with callbacks into this object.
  runtime::Options engine_options();

  /// Topics that are opened from now on are written within these, which may be null.
  void write_within(io::kafka::Transactions* transactions) { transactions_ = transactions; }
  /// Opens the files and cuts them to these lengths. What is reported earlier is not written: a
  /// resumed run wrote the rejects of its tables the first time.
  void open(uint64_t rejects_length = 0, uint64_t misses_length = 0);
  /// Call once the engine has been restored.
  void start_from(const runtime::Engine& engine);
  /// On the thread that reloads a table. The rejects of a version are written only if it was taken.
  void end_reload(bool is_swapped);

  void flush();
  /// Makes the lines so far durable.
  void sync();
  /// The same for those that go to topics.
  void sync_topics();
  /// Flushes, and says how many rows this run has set aside.
  void finish();

  /// Warns if an event that was just applied has left NULL for a value that it did not give.
  void watch_unavailable(const runtime::Engine& engine, size_t port, const runtime::Event& event);

  /// Null unless it is an open file.
  LogFile* rejects() { return rejects_ ? &*rejects_ : nullptr; }
  LogFile* misses() { return misses_ ? &*misses_ : nullptr; }

 private:
  /// Counts rows of one kind, and says when to warn: at the first, the 10th, the 100th and so on.
  struct Tally {
    uint64_t count = 0;
    uint64_t next_warning = 1;

    bool add();
  };

  /// A line for a file, or a message for a topic.
  using Report = std::variant<std::string, io::kafka::LogEntry>;

  Report report_of(const runtime::Reject& reject) const;
  bool keeps_rejects() const { return rejects_ || rejects_topic_; }
  void write_reject(const Report& report);
  void on_reject(const runtime::Reject& reject);
  void on_late(const runtime::Reject& reject);
  void on_early(const runtime::Reject& reject);

  BoundJob& job_;
  std::optional<LogFile> rejects_;
  std::optional<LogFile> misses_;
  io::kafka::Transactions* transactions_ = nullptr;
  std::optional<io::kafka::TopicLog> rejects_topic_;
  std::optional<io::kafka::TopicLog> misses_topic_;
  uint64_t rejected_rows_ = 0;
  std::thread::id own_thread_ = std::this_thread::get_id();
  /// Lines of the version that is being loaded, and of those that were taken. The mutex guards the
  /// second.
  std::vector<Report> reloading_;
  std::vector<Report> reloaded_;
  std::mutex reloaded_mutex_;
  Tally late_;
  Tally early_;
  Tally incomplete_;
  /// The engine's count, as it was last seen.
  uint64_t unavailable_values_ = 0;
};

/// A key as a JSON array.
std::string key_json(std::span<const Value> key);

}  // namespace tenon::job
