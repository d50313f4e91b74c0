#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"

namespace tenon {

/// An IPv4 or IPv6 address, and how many of its leading bits name its network.
///
/// A value is the bytes 4 or 6, the address with its highest byte first, and that length. So values
/// order as their bytes do. Checkpoints hold them.
struct Inet {
  /// It begins at the highest bit in both families.
  UInt128 address = 0;
  uint8_t length = 0;
  bool is_v6 = false;

  static constexpr size_t kV4Bytes = 6;
  static constexpr size_t kV6Bytes = 18;

  /// Bytes of another size give `0.0.0.0/0`.
  static Inet of(std::string_view bytes) {
    if (bytes.size() == kV4Bytes) {
      return {UInt128{word_at<uint32_t>(bytes, 1)} << 96, length_in(bytes, 32)};
    }
    if (bytes.size() == kV6Bytes) {
      return {(UInt128{word_at<uint64_t>(bytes, 1)} << 64) | word_at<uint64_t>(bytes, 9),
              length_in(bytes, 128), true};
    }
    return {};
  }

  /// `10.1.0.0/16`, `2001:db8::1`.
  static std::optional<Inet> parse(std::string_view text);

  uint8_t bits() const { return is_v6 ? 128 : 32; }
  UInt128 mask() const { return length == 0 ? 0 : ~UInt128{0} << (128 - length); }

  /// The ends of its network. The bits that IPv4 lacks are set in the last.
  UInt128 first() const { return address & mask(); }
  UInt128 last() const { return address | ~mask(); }

  /// `other <<= *this`
  bool holds(const Inet& other) const {
    return is_v6 == other.is_v6 && length <= other.length &&
           ((address ^ other.address) & mask()) == 0;
  }

  std::string_view encode(Arena& arena) const;

  /// The length is left out where it covers the whole address.
  std::string text() const;

 private:
  template <typename Word>
  static Word word_at(std::string_view bytes, size_t offset) {
    Word word;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return std::byteswap(word);
  }

  static uint8_t length_in(std::string_view bytes, uint8_t most) {
    return std::min(static_cast<uint8_t>(bytes.back()), most);
  }
};

}  // namespace tenon
