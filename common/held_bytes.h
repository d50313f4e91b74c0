#pragma once

#include <algorithm>
#include <string_view>

#include "common/arena.h"
#include "common/error.h"

namespace tenon {

/// Bytes that the state of an aggregate keeps in an arena. All zeros is empty.
struct HeldBytes {
  char* data = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 0;

  std::string_view view() const { return {data != nullptr ? data : "", size}; }

  void append(Arena& arena, std::string_view bytes) {
    const size_t needed = size + bytes.size();
    if (needed > INT32_MAX) {
      throw Error(ErrorKind::Limit, "the values that an aggregate keeps of one group pass 2 GiB");
    }
    if (needed > capacity) {
      const size_t room = std::max(needed, 2 * size_t{capacity});
      char* const larger = arena.allocate(room);
      std::copy_n(data, size, larger);
      data = larger;
      capacity = room;
    }
    std::ranges::copy(bytes, data + size);
    size = needed;
  }

  void assign(Arena& arena, std::string_view bytes) {
    size = 0;
    append(arena, bytes);
  }
};

}  // namespace tenon
