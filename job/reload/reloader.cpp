#include "job/reload/reloader.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/names.h"
#include "job/reload/reading.h"
#include "planner/stages.h"

namespace tenon::job {
namespace {

/// A source that has changed at every look for so long is warned of.
constexpr int64_t kLongestRestlessness = 10 * runtime::kSecond;
constexpr int kMostOvertakenLoads = 3;
/// How often it is seen whether the last rows have let go of an old version.
constexpr int64_t kRetirementInterval = 20 * runtime::kMillisecond;
/// Where cores are short, the rows go first.
constexpr int kNiceness = 10;

struct SourceChanged {};

/// These may pass, so that the same version is worth another try.
bool is_passing(const Error& error) {
  return error.kind() == ErrorKind::Io;
}

}  // namespace

bool can_reload(const driver::Query& query) {
  return query.stages().waits_for_end.empty();
}

Reloader::Reloader(BoundJob& job) : job_(job), inputs_(job.spec, *this) {
  for (const size_t index : job.query.tables()) {
    const bound::Relation& relation = job.query.bound().relations[index];
    if (job.inputs.is_external(relation) && !job.inputs.is_live(relation)) {
      add(index);
    } else if (relation.options.contains("reload")) {
      throw Error(ErrorKind::Usage,
                  fmt::format("\"{}\" cannot be reloaded: it has no source that can be read again",
                              printable(relation.name)),
                  relation.span);
    }
  }
  requests_ = job.supervisor.on_planned(!tables_.empty() && can_reload(job.query));
}

driver::TableOpener Reloader::first_opener() {
  const driver::TableOpener open = job_.inputs.table_opener(job_.query);
  for (const Table& table : tables_) {
    kept_.keep(job_, table.relation, open);
  }
  return kept_.opener(open);
}

void Reloader::add(size_t relation) {
  const bound::Relation& declared = job_.query.bound().relations[relation];
  const std::optional<int64_t> interval =
      can_reload(job_.query) ? reload_interval(job_.spec, declared) : std::nullopt;
  // No server is asked again and again for the sake of a warning.
  const std::optional<std::string> path = job_.inputs.path_of(declared);
  const bool is_local = path && !path->contains("://");
  TableWatch watch(!interval && is_local ? runtime::kSecond : interval);
  if (watch.due()) {
    const Sighting sighting = look_at(inputs_, declared);
    // A remote file is read as it was last seen, which must not be before this sighting.
    if (path && !is_local) {
      look_at(job_.inputs, declared);
    }
    // The job has listed the files of a glob earlier.
    if (!sighting.is_readable ||
        inputs_.open(declared)->files() == job_.inputs.open(declared)->files()) {
      watch.know(sighting);
    }
  }
  tables_.push_back({relation, interval.has_value(), std::move(watch), {.name = declared.name}});
}

void Reloader::start(driver::Session& session, RowReports& reports) {
  session_ = &session;
  reports_ = &reports;
  if (!tables_.empty()) {
    thread_ = std::thread([this] { work(); });
  }
}

void Reloader::stop() {
  is_stopping_ = true;
  wake_.raise();
  if (thread_.joinable()) {
    thread_.join();
  }
  is_stopping_ = false;
  retired_.clear();
}

std::optional<int64_t> Reloader::next_due() const {
  int64_t next = retired_.empty() ? INT64_MAX : clock_.now() + kRetirementInterval;
  for (const Table& table : tables_) {
    next = std::min(next, table.watch.due().value_or(INT64_MAX));
  }
  return next == INT64_MAX ? std::nullopt : std::optional(next);
}

void Reloader::work() {
  setpriority(PRIO_PROCESS, gettid(), std::max(getpriority(PRIO_PROCESS, gettid()), kNiceness));
  for (Table& table : tables_) {
    confirm_snapshot(table);
  }
  while (!is_stopping_) {
    clock_.sleep(std::array{wake_.descriptor(), requests_}, next_due());
    eventfd_t count = 0;
    const bool is_asked = requests_ >= 0 && eventfd_read(requests_, &count) == 0;
    for (Table& table : tables_) {
      std::erase_if(retired_, [](const auto& version) { return version.use_count() == 1; });
      if (is_asked) {
        table.watch.ask(clock_.now());
      }
      if (!is_stopping_ && table.watch.due().value_or(INT64_MAX) <= clock_.now()) {
        tend(table);
      }
    }
  }
}

void Reloader::tend(Table& table) {
  const bool may_load = table.follows_changes || table.watch.is_asked();
  const Sighting sighting = look_at(inputs_, job_.query.bound().relations[table.relation]);
  const bool is_new = table.watch.take(sighting, clock_.now());
  const int64_t restless = clock_.now() - table.watch.restless_since().value_or(clock_.now());
  if (!is_new && restless < kLongestRestlessness) {
    return;
  }
  if (!may_load) {
    warn(fmt::format("the file of the table \"{}\" has changed, but the job keeps the rows that it "
                     "has loaded",
                     printable(table.status.name)),
         can_reload(job_.query) ? "--reload 1s follows such changes, and SIGHUP loads them once"
                                : "");
    table.watch = TableWatch(std::nullopt);
  } else if (!is_new) {
    complain(table, "it never stops changing");
  } else if (!sighting.is_readable) {
    table.watch.know(sighting);
    complain(table, sighting.text);
  } else {
    reload(table, sighting);
  }
}

void Reloader::reload(Table& table, const Sighting& sighting) {
  const auto reading = std::make_shared<Reading>(job_, static_cast<Supervisor&>(*this));
  const auto check = [&] {
    const auto own = reading->opened().find(table.relation);
    if ((own != reading->opened().end() && own->second != sighting) || !reading->is_current()) {
      throw SourceChanged{};
    }
  };
  try {
    KeptTables kept = kept_;
    kept.keep(job_, table.relation, reading->opener());
    retired_.push_back(
        session_->replace_table(table.relation, kept.opener(reading->opener()), check));
    kept_ = std::move(kept);
    note_loaded(table.relation, sighting);
    reports_->end_reload(true);
    confirm_snapshot(table);
    return;
  } catch (const runtime::Cancelled&) {  // NOLINT(bugprone-empty-catch)
  } catch (const SourceChanged&) {
    table.watch.ask(clock_.now());
    if (++table.overtaken >= kMostOvertakenLoads) {
      complain(table, "it changes again before it has been loaded");
    }
  } catch (...) {
    const Error error = current_error();
    if (!is_passing(error)) {
      table.watch.know(sighting);
    }
    complain(table, error.message());
  }
  reports_->end_reload(false);
}

void Reloader::note_loaded(size_t relation, const Sighting& sighting) {
  Table& table = *std::ranges::find(tables_, relation, &Table::relation);
  table.watch.know(sighting);
  table.last_complaint.clear();
  table.overtaken = 0;
  const std::scoped_lock guard(mutex_);
  ++table.status.version;
  table.status.loaded_at = std::chrono::steady_clock::now();
  swapped_.push_back(table.status.name);
}

/// The snapshot is younger than the look before it, and the source may change back to what that
/// saw.
void Reloader::confirm_snapshot(Table& table) {
  if (table.follows_changes && table.watch.known().has_snapshots &&
      look_at(inputs_, job_.query.bound().relations[table.relation]) != table.watch.known()) {
    table.watch.know({});
  }
}

void Reloader::complain(Table& table, const std::string& problem) {
  if (wants_stop()) {
    return;
  }
  if (std::exchange(table.last_complaint, problem) != problem) {
    warn(fmt::format("the table \"{}\" stays at version {}: {}", printable(table.status.name),
                     table.status.version, problem),
         {});
  }
  const std::scoped_lock guard(mutex_);
  ++table.status.failures;
}

void Reloader::warn(std::string_view message, std::string_view hint) {
  const std::scoped_lock guard(mutex_);
  if (std::pair<std::string, std::string> warning(message, hint);
      !std::ranges::contains(warnings_, warning)) {
    warnings_.push_back(std::move(warning));
  }
}

/// A load that waits for its source calls nothing else.
void Reloader::on_progress(std::string_view /*label*/, std::optional<double> /*share*/) {
  if (is_stopping_) {
    throw runtime::Cancelled{};
  }
}

std::vector<std::string> Reloader::take_news() {
  std::unique_lock guard(mutex_);
  const auto warnings = std::exchange(warnings_, {});
  std::vector<std::string> swapped = std::exchange(swapped_, {});
  guard.unlock();
  for (const auto& [message, hint] : warnings) {
    job_.supervisor.warn(message, hint);
  }
  return swapped;
}

std::vector<TableStatus> Reloader::statuses() const {
  const std::scoped_lock guard(mutex_);
  std::vector<TableStatus> statuses(tables_.size());
  std::ranges::transform(tables_, statuses.begin(), &Table::status);
  return statuses;
}

}  // namespace tenon::job
