#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/checkpoint/container.h"

namespace tenon::runtime {

/// Texts that are compared one by one, each by a name that a message can use.
using Traits = std::map<std::string, std::string>;

/// What a checkpoint says of its query, by which another query knows what it can keep. The runtime
/// only compares its texts.
struct Outline {
  /// A port.
  struct Stream {
    std::string name;
    bool gives_output = false;
    /// The name and the type of each.
    std::vector<std::string> columns;
    /// The one of them that moves the watermark, or empty.
    std::string time;
    /// How many it had given.
    uint64_t rows = 0;
  };

  struct Side {
    std::string name;
    uint64_t stream = 0;
    bool optional = false;
    /// Which keys it holds depends on what probes it.
    bool has_ttl = false;
    /// All that decides which rows it holds.
    Traits traits;
    /// The places in its stream of the columns that it keeps.
    std::vector<uint64_t> columns;
    uint64_t rows = 0;
  };

  enum class Summary : uint8_t { None, Windows, WholeInput };

  /// The query with its own aliases, and all the columns of its relations.
  Traits printed;
  /// The same without what has no effect on its rows. Empty in a checkpoint that has only
  /// `printed`.
  Traits meaning;
  std::vector<Stream> streams;
  std::vector<Side> sides;
  /// The names of its columns.
  std::vector<std::string> output;
  /// Those of the driving rows.
  std::vector<std::string> limits;
  bool is_limit_reached = false;
  Summary summary = Summary::None;
  /// All that decides the groups of open windows.
  std::string windows;
  /// In which the store has the rows of some sides; or 0.
  uint64_t snapshot = 0;

  /// As the first part of a checkpoint.
  void write(CheckpointWriter& writer) const;
  static Outline read(CheckpointReader& reader);
};

/// A name whose texts differ, and those two, of which either may be `absent`.
struct Difference {
  std::string name;
  std::string then;
  std::string now;

  /// `the key was a, and is now b`
  std::string text() const;
};
std::optional<Difference> first_difference(const Traits& then, const Traits& now);
/// Nothing if the queries are the same to the letter, and read their sides alike.
std::optional<Difference> first_difference(const Outline& then, const Outline& now);

}  // namespace tenon::runtime
