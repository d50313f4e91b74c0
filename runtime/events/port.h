#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/column.h"

namespace tenon::runtime {

/// A way in for events. Port 0 is the driving relation. Each other port is one stream, however
/// many joins read it. Tables have no port: they are loaded before the first event.
struct Port {
  enum class Kind : uint8_t { Driving, Build, TwoWay };

  Kind kind = Kind::Driving;
  /// An index into the bound query's relations.
  size_t relation = 0;
  std::string name;
  Schema columns;
  /// One for each column. A batch may leave the others empty.
  std::vector<bool> wanted;
  /// Empty, or one for each column: it may keep the layout that it came in. See Importer::carry.
  std::vector<bool> carried;
  /// It is read only as `table(s)`, so nothing after its history counts.
  bool history_only = false;
  /// Its rows are never replaced or retracted.
  bool append_only = false;
  /// Driving rows wait until they can meet all that it held when they were read. They do not while
  /// it is out of reach, for up to `max_staleness`.
  bool catches_up = false;
  std::optional<int64_t> max_staleness;
  /// A driving row that would miss it waits up to so long.
  std::optional<int64_t> wait_on_miss;

  /// Its rows are joined as they come, and not only stored.
  bool gives_output() const { return kind != Kind::Build; }
};

/// Why driving rows are not being taken.
struct Wait {
  enum class Kind : uint8_t { Gate, Watermark, Match };

  Kind kind = Kind::Gate;
  /// The awaited port.
  size_t port = 0;
  /// For a person: the side, and how far it is.
  std::string description;
};

}  // namespace tenon::runtime
