#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "job/inputs/inputs.h"

namespace tenon::job {

/// What one look at a table's source showed.
struct Sighting {
  /// The version, or else why there is none.
  std::string text;
  bool is_readable = false;
  /// A database gives one version whole, however often it changes meanwhile.
  bool has_snapshots = false;

  bool operator==(const Sighting& other) const = default;
};

Sighting look_at(Inputs& inputs, const bound::Relation& relation);

/// Says when the source of one table is to be looked at, and when it has a new version. Times are
/// in microseconds.
class TableWatch {
 public:
  /// Without an `interval` it looks only when it is asked to.
  explicit TableWatch(std::optional<int64_t> interval) : interval_(interval), due_(interval) {}

  std::optional<int64_t> due() const { return due_; }

  /// The next source that holds still counts as new, even if it looks as before.
  void ask(int64_t now);
  bool is_asked() const { return is_asked_; }

  /// Says whether the source is new, and has looked so twice in a row: a file that is written in
  /// pieces is not taken between two of them.
  bool take(const Sighting& sighting, int64_t now);

  /// It is not new from here on, whether or not it could be loaded.
  void know(Sighting sighting) { known_ = std::move(sighting); }
  const Sighting& known() const { return known_; }

  /// Since when no two looks have agreed, if that is so.
  std::optional<int64_t> restless_since() const { return restless_since_; }

 private:
  std::optional<int64_t> interval_;
  std::optional<int64_t> due_;
  Sighting known_;
  std::optional<Sighting> candidate_;
  std::optional<int64_t> restless_since_;
  bool is_asked_ = false;
};

}  // namespace tenon::job
