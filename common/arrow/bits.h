#pragma once

#include <cstddef>
#include <cstdint>

/// Arrow's bitmaps to and from one byte for each row.
namespace tenon::arrow_c {

inline bool bit_at(const void* bits, size_t index) {
  return ((static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8)) & 1) != 0;
}

bool all_bits_set(const void* bits, size_t first, size_t count);

/// Writes `count` bytes, each 0 or 1.
void bits_to_bytes(const void* bits, size_t first, size_t count, uint8_t* bytes);

/// Writes `(count + 7) / 8` bytes of bits, and returns how many are set.
size_t bytes_to_bits(const uint8_t* bytes, size_t count, uint8_t* bits);

}  // namespace tenon::arrow_c
