#include "connectors/postgres/table_source.h"

#include <utility>

#include <fmt/format.h>

#include "connectors/postgres/copy.h"

namespace tenon::io::postgres {
namespace {

using runtime::Event;
using runtime::EventKind;

/// Other sessions can take a snapshot up for as long as its own transaction is open.
struct SharedSnapshot {
  SharedSnapshot(const Settings& settings, const Tend& tend) : connection(settings, tend) {
    begin_reading(connection, {});
    name = connection.run("SELECT pg_export_snapshot()").text(0);
  }

  Connection connection;
  std::string name;
};

std::string shared_snapshot(const Settings& settings, const ReadRequest& request) {
  if (request.commons == nullptr) {
    return {};
  }
  std::shared_ptr<void>& shared = (*request.commons)["postgres snapshot " + settings.url];
  if (shared == nullptr) {
    shared = std::make_shared<SharedSnapshot>(settings, stop_on(request.host.wants_stop));
  }
  return static_cast<const SharedSnapshot*>(shared.get())->name;
}

class TableSource final : public runtime::Source {
 public:
  TableSource(const Settings& settings, const ReadRequest& request) {
    // A checkpoint holds all of it.
    if (request.position) {
      return;
    }
    connection_.emplace(settings, stop_on(request.host.wants_stop));
    lock_tables(settings, request);
    copy_->start();
  }

  std::optional<Event> poll() override {
    if (!std::exchange(has_begun_, true)) {
      return Event{.kind = EventKind::HistoryStart};
    }
    if (!copy_) {
      return Event{.kind = EventKind::End};
    }
    std::optional<Event> event = copy_->poll();
    if (event || !copy_->is_done()) {
      return event;
    }
    copy_.reset();
    connection_.reset();
    return Event{.kind = EventKind::HistoryEnd};
  }

  int wake_descriptor() const override { return connection_ ? connection_->socket() : -1; }
  std::optional<double> progress() const override { return copy_ ? copy_->progress() : 1; }

  std::optional<std::string> position() const override {
    return copy_ ? std::nullopt : std::optional<std::string>("postgres-read");
  }

 private:
  /// A table that was filled anew since the shared snapshot gets a later one.
  void lock_tables(const Settings& settings, const ReadRequest& request) {
    constexpr int kAttempts = 10;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      begin_reading(*connection_, attempt == 0 ? shared_snapshot(settings, request) : "");
      copy_.emplace(*connection_, settings, request);
      if (!is_snapshot_outrun(*connection_)) {
        return;
      }
      connection_->run("ROLLBACK");
    }
    throw Error(ErrorKind::Io,
                fmt::format("the table of {} is truncated or rewritten whenever it is to be read",
                            settings.relation));
  }

  std::optional<Connection> connection_;
  std::optional<Copy> copy_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<runtime::Source> read_table(const Settings& settings, const ReadRequest& request) {
  return std::make_unique<TableSource>(settings, request);
}

}  // namespace tenon::io::postgres
