#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tenon::io::kafka {

/// A place in a topic, as a checkpoint holds it. It names no broker and no credential.
struct Position {
  struct Mark {
    /// The offset to read next.
    int64_t next = 0;
    /// The highest value of the watermark's column so far.
    std::optional<int64_t> time;

    bool operator==(const Mark& other) const = default;
  };

  using Marks = std::map<int32_t, Mark>;

  std::string topic;
  /// Tells the topic from an earlier one of its name.
  std::string topic_id;
  Marks marks;
  /// In seconds since 1970: when the reading began, or last had all that the topic held. 0 if
  /// unknown.
  int64_t complete_at = 0;

  std::string encode() const;
  /// Nothing for bytes that `encode` did not write.
  static std::optional<Position> decode(std::string_view bytes);

  bool operator==(const Position& other) const = default;
};

}  // namespace tenon::io::kafka
