#include "connectors/postgres/slot.h"

#include <array>
#include <filesystem>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "common/machine.h"
#include "common/text/calendar.h"
#include "connectors/postgres/wire.h"

namespace tenon::io::postgres {
namespace {

/// A replication command knows no backslashes.
std::string replication_literal(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    quoted.append(c == '\'' ? 2 : 1, c);
  }
  return quoted + '\'';
}

}  // namespace

std::string slot_name_for(const std::string& checkpoint, const std::string& relation) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string job =
      fmt::format("{}\n{}\n{}", host.data(),
                  (std::filesystem::weakly_canonical(checkpoint) / "").string(), relation);
  return fmt::format("tenon_{:016x}", std::hash<std::string>{}(job));
}

Slot::Slot(const Settings& settings, const std::string& name, Tend tend)
    : connection_(settings, std::move(tend), Connection::Mode::Replication),
      relation_(settings.relation),
      is_temporary_(name.empty()),
      name_(is_temporary_ ? fmt::format("tenon_temporary_{}", connection_.process()) : name) {}

std::string Slot::obstacle_to(Lsn lsn) {
  const Result slot = connection_.run(
      fmt::format("SELECT confirmed_flush_lsn, wal_status FROM pg_replication_slots "
                  "WHERE slot_name = '{}' AND database = current_database()",
                  name_));
  if (slot.empty()) {
    return fmt::format("the slot {} is gone", name_);
  }
  if (slot.text(0).empty() || slot.text(1) == "lost") {
    return fmt::format("the server has given up the log that the slot {} needs", name_);
  }
  confirmed_ = parse_lsn(slot.text(0));
  return confirmed_ > lsn ? fmt::format("the slot {} is ahead of the checkpoint", name_) : "";
}

Slot::Start Slot::create() {
  constexpr std::string_view kNoFreeSlot = "53400";
  connection_.run(fmt::format(
      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '{}'",
      name_));
  try {
    const Result slot =
        connection_.run(fmt::format("CREATE_REPLICATION_SLOT {} {}LOGICAL pgoutput EXPORT_SNAPSHOT",
                                    name_, is_temporary_ ? "TEMPORARY " : ""));
    confirmed_ = parse_lsn(slot.text(1));
    return {confirmed_, slot.text(2)};
  } catch (const ServerError& error) {
    if (error.state() != kNoFreeSlot) {
      throw;
    }
    throw error.with_hint(
        "drop one with SELECT pg_drop_replication_slot('NAME'); or raise max_replication_slots");
  }
}

void Slot::drop() {
  connection_.run(fmt::format("DROP_REPLICATION_SLOT {} WAIT", name_));
}

void Slot::follow(Lsn lsn, const std::string& publication) {
  connection_.run(
      fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                  name_, lsn_text(lsn), replication_literal(quoted_name(publication))));
}

std::optional<Slot::News> Slot::receive() {
  constexpr size_t kPlacesAndTime = 24;
  const std::optional<std::string_view> message = connection_.receive();
  if (!connection_.is_copying()) {
    throw ServerError(fmt::format("the database of {} has ended the replication", relation_));
  }
  if (!message) {
    return std::nullopt;
  }
  Wire in(*message);
  if (in.letter() == 'w') {
    in.bytes(kPlacesAndTime);
    return News{.message = in.rest()};
  }
  heard_ = in.number<Lsn>();
  in.number<int64_t>();
  if (in.letter() != 0) {
    send_status(0, false);
  }
  return News{.lsn = heard_};
}

void Slot::report(Lsn saved, bool wants_answer) {
  if (!connection_.is_copying()) {
    return;
  }
  if (saved > confirmed_) {
    confirmed_ = saved;
    send_status(saved, false);
  }
  // A server that shuts down waits until all that it sent is flushed, which here would take a
  // checkpoint. If the last status has no flushed place, it goes by the one that was heard.
  send_status(0, wants_answer);
}

void Slot::send_status(Lsn flushed, bool wants_answer) {
  constexpr int64_t kYear2000 = 946'684'800 * kMicrosPerSecond;
  std::string status = "r";
  for (const Lsn place : {heard_, flushed, flushed}) {
    append_number(place, status);
  }
  append_number(system_time() - kYear2000, status);
  status += wants_answer ? '\1' : '\0';
  connection_.send(status);
}

}  // namespace tenon::io::postgres
