#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "common/arena.h"
#include "common/nested_type.h"
#include "common/value.h"

/// A nested value as one string of bytes.
///
/// A value is a sequence of items: a STRUCT's fields in declared order, a LIST's elements, or a
/// MAP's keys and values by turns. A UNION is one NULL for each member before its own, then its
/// value. The bytes are, in little-endian 32-bit words:
///
///     the number of items | where each item ends (the top bit marks NULL) | the items
///
/// An item is its Storage's bytes, and a NULL has none, so equal values have equal encodings.
/// A value of Kind::Other is Arrow's own bytes for it, with no header.
///
/// Checkpoints hold these bytes: a change here is a change of their format.
namespace tenon {

/// Nothing stands for NULL. An item that is nested itself is the bytes of its encoding.
using NestedItems = std::span<const std::optional<Datum>>;

/// Room in `arena` for the items of a value, all NULL. Throws error[limit] for more than fit a
/// value, or the budget.
std::span<std::optional<Datum>> new_items(size_t count, Arena& arena);

/// Encodes a value into `arena`. Throws error[limit] if it would pass 2 GiB.
std::string_view encode_nested(const NestedType& type, NestedItems items, Arena& arena);

/// The same in two steps, for a caller with memory of its own.
size_t encoded_size(const NestedType& type, NestedItems items);
void encode_nested(const NestedType& type, NestedItems items, char* out);

/// Reads the items of an encoded value, each in constant time. It never reads outside `encoded`:
/// an item that is missing or damaged is NULL.
class NestedView {
 public:
  NestedView(const NestedType& type, std::string_view encoded);

  size_t size() const { return size_; }
  /// Bytes point into `encoded`.
  std::optional<Datum> operator[](size_t index) const;

  /// The bytes of an item, whatever its type.
  std::optional<std::string_view> bytes_of(size_t index) const {
    if (index >= size_) {
      return std::nullopt;
    }
    const size_t begin = index == 0 ? 0 : end_of(index - 1) & ~kNullBit;
    const size_t end = end_of(index);
    if (end >= kNullBit || end > items_.size() || begin > end) {
      return std::nullopt;
    }
    return std::string_view(items_.data() + begin, end - begin);
  }

  static constexpr uint32_t kNullBit = uint32_t{1} << 31;

 private:
  uint32_t end_of(size_t index) const {
    uint32_t word = 0;
    std::memcpy(&word, ends_ + (index * sizeof word), sizeof word);
    return word;
  }

  const NestedType* type_;
  const char* ends_ = nullptr;
  std::string_view items_;
  size_t size_ = 0;
};

}  // namespace tenon
