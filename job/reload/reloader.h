#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "connectors/threads/flag.h"
#include "job/inputs/bound_job.h"
#include "job/reload/kept_tables.h"
#include "job/reload/table_watch.h"
#include "job/reports/row_reports.h"
#include "job/status/table_status.h"

namespace tenon::job {

/// Whether the job is one that can reload. One that waits for the end of its input may number the
/// rows of a table, or give them, only then, and so needs one version throughout.
bool can_reload(const driver::Query& query);

/// Keeps the tables of a live job as their sources are. A thread of its own looks at them, and
/// builds each new version while the probes go on with the old.
class Reloader final : Supervisor {
 public:
  /// Comes before the tables are loaded, so that it misses no change. `job` must outlive it.
  explicit Reloader(BoundJob& job);
  Reloader(const Reloader&) = delete;
  Reloader& operator=(const Reloader&) = delete;
  ~Reloader() override { stop(); }

  /// For the first load.
  driver::TableOpener first_opener();

  /// The arguments must last until `stop`.
  void start(driver::Session& session, RowReports& reports);
  /// Gives up a load that is under way, and waits for the thread.
  void stop();
  /// Whether `stop` is waiting for a load to give up.
  bool is_abandoning() const { return is_stopping_; }

  /// On the job's thread: passes the warnings on, and names the tables that were swapped since.
  std::vector<std::string> take_news();

  std::vector<TableStatus> statuses() const;

 private:
  struct Table {
    size_t relation;
    /// Otherwise a change only brings a warning, unless the user has asked for it.
    bool follows_changes;
    TableWatch watch;
    TableStatus status;
    std::string last_complaint;
    /// Loads in a row that a change has overtaken.
    int overtaken = 0;
  };

  void warn(std::string_view message, std::string_view hint) override;
  bool wants_stop() const override { return is_stopping_ || job_.supervisor.wants_stop(); }
  bool wants_progress() const override { return true; }
  void on_progress(std::string_view label, std::optional<double> share) override;

  void add(size_t relation);
  void work();
  void tend(Table& table);
  void reload(Table& table, const Sighting& sighting);
  void note_loaded(size_t relation, const Sighting& sighting);
  void confirm_snapshot(Table& table);
  void complain(Table& table, const std::string& problem);
  std::optional<int64_t> next_due() const;

  BoundJob& job_;
  /// Its own, since the job's belong to the job's thread.
  Inputs inputs_;
  driver::Session* session_ = nullptr;
  RowReports* reports_ = nullptr;
  /// Readable once the user has asked for a reload, or -1.
  int requests_ = -1;
  KeptTables kept_;
  mutable runtime::SystemClock clock_;
  /// Old versions. They are freed here, since that takes long enough to delay a row.
  std::vector<std::shared_ptr<const void>> retired_;

  /// Guards the `status` of each table, and the two lists after them.
  mutable std::mutex mutex_;
  std::vector<Table> tables_;
  std::vector<std::pair<std::string, std::string>> warnings_;
  std::vector<std::string> swapped_;

  std::atomic<bool> is_stopping_ = false;
  io::Flag wake_;
  std::thread thread_;
};

}  // namespace tenon::job
