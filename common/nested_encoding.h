#pragma once

#include <cstddef>
#include <cstdint>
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

 private:
  const NestedType* type_;
  const char* ends_ = nullptr;
  std::string_view items_;
  size_t size_ = 0;
};

}  // namespace tenon
