#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "connectors/kafka/position.h"

namespace tenon::io::kafka {

/// How far each partition has been read, and what follows from that: the end of the history, and
/// the time that the topic has reached. It knows nothing of brokers. Times are in microseconds.
class Partitions {
 public:
  /// For a partition whose first offset is not known before its first message.
  static constexpr int64_t kUnknownOffset = -1;

  /// Its history is the offsets below `history_end`.
  void add(int32_t partition, Position::Mark start, int64_t history_end, int64_t now);
  /// Retention may move the start of a partition before its first fetch.
  void begin_at_oldest(int32_t partition) { states_.at(partition).begins_at_oldest = true; }
  /// Nothing if it is to be read from its oldest message.
  std::optional<int64_t> next_offset(int32_t partition) const;
  void remove(int32_t partition) { states_.erase(partition); }
  bool contains(int32_t partition) const { return states_.contains(partition); }
  size_t size() const { return states_.size(); }

  void saw_message(int32_t partition, int64_t offset, int64_t now);
  /// Nothing committed lies from `offset` on. The offsets before it need not have held messages:
  /// markers, aborted records and deleted ones are never seen.
  void saw_end(int32_t partition, int64_t offset);
  void saw_time(int32_t partition, int64_t offset, int64_t time);
  std::optional<int64_t> highest_time() const;
  /// The partition and offset of a message whose time is the highest of its partition.
  std::optional<std::pair<int32_t, int64_t>> place_of_time(int64_t time) const;

  // `ends` has an offset for each partition of the topic, by its number.

  void note_ends(std::span<const int64_t> ends);
  void extend_history(std::span<const int64_t> ends);
  /// For a source that reads every partition.
  bool has_reached(std::span<const int64_t> ends) const;
  /// Whether it is known to hold more: of its history, or unless `only_history` of its noted end.
  bool is_behind(int32_t partition, bool only_history) const;
  /// One that has been behind its noted end, and at the same offset, for this many calls.
  std::optional<int32_t> find_stalled(int checks);

  int64_t history_end(int32_t partition) const { return states_.at(partition).history_end; }
  bool history_is_read() const;
  /// The share of the history's offsets that has been passed.
  double progress() const;
  /// The partition and offset of each open transaction that holds up the history.
  std::vector<std::pair<int32_t, int64_t>> open_transactions() const;

  /// The least time of the active partitions, or the highest of all if none is active. A partition
  /// that is read to its end is not active if it has had no row, or none for `idle_timeout`.
  std::optional<int64_t> least_time(int64_t now, std::optional<int64_t> idle_timeout) const;

  Position::Marks marks() const;

 private:
  struct State {
    Position::Mark mark;
    int64_t start = 0;
    int64_t history_end = 0;
    int64_t last_heard = 0;
    int64_t noted_end = 0;
    /// Of the message that gave the mark its time.
    int64_t time_offset = kUnknownOffset;
    int64_t checked_at = kUnknownOffset;
    int fruitless_checks = 0;
    bool begins_at_oldest = false;
    /// All that is committed has been read.
    bool at_end = false;

    bool in_history() const { return mark.next != kUnknownOffset && mark.next < history_end; }
  };

  std::map<int32_t, State> states_;
};

}  // namespace tenon::io::kafka
