#pragma once

#include <cstddef>

namespace tenon::codegen {

/// When code is optimised. Until then it is quick to make, and a few times slower to run.
struct Tiering {
  /// After so many tuples, or at once if it is 0. Optimising takes more than linear time, so long
  /// code waits in proportion to its length.
  size_t quick_rows = 0;
  /// Many are sure to come, so code that is not long is optimised at once.
  bool expects_many = false;
};

}  // namespace tenon::codegen
