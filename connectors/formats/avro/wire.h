#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/limits.h"

/// Apache Avro, after version 1.12 of its specification.
namespace tenon::io::avro {

/// Bytes or a schema that cannot be read. The caller knows where they came from.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the binary encoding, and never past its end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes = {})
      : rest_(bytes), allowance_(kFreeValues + (kValuesPerByte * bytes.size())) {}

  std::string_view rest() const { return rest_; }

  int64_t read_long() {
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      if (shift == 63 && byte > 1) {
        throw Damage("a number has more than 64 bits");
      }
      bits |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
      }
    }
  }

  /// The place of a union's branch, or of an enum's symbol.
  size_t read_index(size_t choices) {
    const auto index = static_cast<uint64_t>(read_long());
    if (index >= choices) {
      throw Damage("a union or an enum names a choice that its schema lacks");
    }
    return index;
  }

  template <typename T>
  T read_raw() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view read_bytes() { return take(static_cast<uint64_t>(read_long())); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) {
      throw Damage("the data ends within a value");
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  void expect_end() const {
    if (!rest_.empty()) {
      throw Damage("more bytes follow the values that the schema describes");
    }
  }

  /// Calls `read_item` for each item of an array or a map.
  template <typename ReadItem>
  void read_items(const ReadItem& read_item) {
    for (int64_t count = read_long(); count != 0; count = read_long()) {
      if (count < 0) {
        read_long();  // The size of the block, in bytes.
      }
      uint64_t left = count < 0 ? -static_cast<uint64_t>(count) : count;
      for (spend(left); left > 0; --left) {
        read_item();
      }
    }
  }

  /// A null or an empty record takes no bytes, so the end of the data does not bound their number.
  void spend(uint64_t values) {
    if (values > allowance_) {
      throw Damage("the data declares far more values than it has bytes");
    }
    allowance_ -= values;
  }
  /// For text that a value takes from its schema.
  void spend_on_text(size_t bytes) { spend(bytes / kTextPerValue); }

  static void check_depth(size_t depth) {
    if (depth >= limits::kNesting) {
      throw Damage("a value nests more than 200 levels deep");
    }
  }

 private:
  static constexpr uint64_t kFreeValues = 2 * limits::kColumns;
  static constexpr uint64_t kValuesPerByte = 16;
  static constexpr size_t kTextPerValue = 32;

  std::string_view rest_;
  uint64_t allowance_;
};

inline void put_long(int64_t value, std::string& out) {
  uint64_t bits = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) {
    out.push_back(static_cast<char>(bits | 0x80));
  }
  out.push_back(static_cast<char>(bits));
}

inline void put_bytes(std::string_view bytes, std::string& out) {
  put_long(std::ssize(bytes), out);
  out += bytes;
}

template <typename T>
void put_raw(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace tenon::io::avro
