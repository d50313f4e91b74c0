#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "common/value.h"

namespace tenon {

/// A row can change the result only if its value in the column lies within these, ends included.
/// They have the column's type, whose storage is a signed integer or Bytes.
struct ColumnBounds {
  size_t column = 0;
  std::optional<Value> least;
  std::optional<Value> most;
};

/// Any thread may ask. A later answer may hold more bounds, once tables have loaded.
using BoundsSource = std::function<std::vector<ColumnBounds>()>;

}  // namespace tenon
