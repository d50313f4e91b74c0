#pragma once

#include <optional>
#include <string>

#include "connectors/formats/messages/json_parts.h"
#include "connectors/formats/messages/messages.h"

namespace tenon::io::debezium {

/// What an event says of where it comes from: in its `source`, or if it is flattened in the
/// members that ExtractNewRecordState's `add.fields` gives it.
class Provenance {
 public:
  Provenance(const JsonMembers& event, bool is_flat, JsonParts& json);

  /// Nothing if it names no position.
  std::optional<Rank> rank() const;
  /// A member of the source as text; empty if it is absent.
  std::string text(std::string_view name) const;
  /// When the connector made the event, in nanoseconds; 0 if it does not say.
  int64_t made_at() const;

 private:
  std::optional<int64_t> number(std::string_view name) const;

  const JsonMembers& event_;
  bool is_flat_;
  JsonParts& json_;
  JsonMembers source_;
};

/// Follows the markers of a snapshot, which may arrive out of order from several partitions.
class SnapshotMarkers {
 public:
  explicit SnapshotMarkers(std::optional<bool> is_awaited) : snapshot_{.is_awaited = is_awaited} {}

  void note(const Provenance& event);
  /// For a message that only follows a snapshot.
  void note_change() { snapshot_.stage = Snapshot::Stage::Over; }
  const Snapshot& snapshot() const { return snapshot_; }

 private:
  Snapshot::Stage stage_after(const std::string& marker, const Provenance& event);

  Snapshot snapshot_;
  int64_t newest_ = 0;
  std::string table_;
  bool has_several_tables_ = false;
};

}  // namespace tenon::io::debezium
