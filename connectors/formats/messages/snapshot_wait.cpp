#include "connectors/formats/messages/snapshot_wait.h"

#include <utility>

#include <fmt/format.h>

namespace tenon::io {
namespace {

using Stage = Snapshot::Stage;

/// For a snapshot whose last row may or may not have come.
constexpr auto kQuiet = std::chrono::seconds(10);

}  // namespace

SnapshotWait::SnapshotWait(const MessageDecoder& decoder, const ReadRequest& request,
                           std::string subject)
    : decoder_(decoder),
      subject_(std::move(subject)),
      warn_(request.host.warn),
      applies_(request.is_stored() && !request.skip_history && decoder.snapshot() &&
               decoder.snapshot()->is_awaited != false),
      is_resumed_(request.position.has_value()) {}

bool SnapshotWait::is_demanded() const {
  return applies_ && decoder_.snapshot()->is_awaited == true;
}

bool SnapshotWait::holds_history() {
  const bool was_waiting = is_waiting_;
  is_waiting_ = applies_ && must_wait(*decoder_.snapshot());
  applies_ = is_waiting_;
  // The gate of a resumed job is open, and so does not tell of this.
  if (is_waiting_ && !was_waiting && is_resumed_) {
    warn_(fmt::format("waiting for {}: {}", subject_, describe()));
  }
  return is_waiting_;
}

bool SnapshotWait::must_wait(const Snapshot& snapshot) {
  if (std::exchange(rows_, snapshot.rows) != snapshot.rows) {
    last_row_at_ = Clock::now();
  }
  switch (snapshot.stage) {
    case Stage::Unseen:
      if (!is_resumed_ && !is_demanded()) {
        warn_of_emptiness();
      }
      return !is_resumed_ && is_demanded();
    case Stage::Unmarked:
      if (is_demanded()) {
        warn_(
            fmt::format("the messages of {} do not say when a snapshot ends, so await_snapshot "
                        "has waited only for the first; give ExtractNewRecordState "
                        "add.fields=source.snapshot",
                        subject_));
      }
      return false;
    case Stage::Unclear:
      if (Clock::now() - last_row_at_ < kQuiet) {
        return true;
      }
      warn_(
          fmt::format("Debezium's snapshot of {} is taken to have ended after {} of its rows, "
                      "since none has come for {} seconds",
                      subject_, rows_, kQuiet.count()));
      return false;
    default:
      return snapshot.stage == Stage::Running;
  }
}

std::string SnapshotWait::describe() const {
  if (!is_waiting_) {
    return {};
  }
  if (rows_ == 0) {
    return "Debezium's snapshot has not begun, and await_snapshot waits for it";
  }
  return fmt::format(
      "Debezium's snapshot has not ended, after {} of its rows; await_snapshot = false would go on "
      "without the rest",
      rows_);
}

void SnapshotWait::warn_of_emptiness() const {
  warn_(fmt::format(
      "{} is empty, so rows will miss it if Debezium has yet to take its snapshot; "
      "await_snapshot = true waits for that, and false says that there is none to wait for",
      subject_));
}

void SnapshotWait::note_end() const {
  const std::optional<Snapshot> snapshot = decoder_.snapshot();
  if (!snapshot || snapshot->is_awaited == false) {
    return;
  }
  if (snapshot->stage == Stage::Unseen && applies_ && !is_resumed_) {
    warn_of_emptiness();
  } else if (snapshot->stage == Stage::Running) {
    warn_(fmt::format(
        "{} ends inside Debezium's snapshot, after {} of its rows, so others are missing", subject_,
        snapshot->rows));
  } else if (snapshot->stage == Stage::Unclear && applies_) {
    warn_(
        fmt::format("{} ends after {} of the rows of Debezium's snapshot, with none marked as the "
                    "last, so others may be missing",
                    subject_, snapshot->rows));
  }
}

}  // namespace tenon::io
