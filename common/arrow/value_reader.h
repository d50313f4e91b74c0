#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "common/arena.h"
#include "common/arrow/field_layout.h"
#include "common/value.h"

namespace tenon::arrow_c {

/// Reads any Arrow array a value at a time. It visits only what a row refers to, so neither a huge
/// dictionary nor whatever lies behind a NULL costs time or raises an error.
class ValueReader {
 public:
  /// Nothing for NULL. Bytes are valid until the next call.
  std::optional<Datum> read(const FieldLayout& layout, const ArrowArray& array, size_t row) {
    arena_.clear();
    return value_at(layout, array, row);
  }

 private:
  std::optional<Datum> value_at(const FieldLayout& layout, const ArrowArray& array, size_t row);
  Datum nested_at(const FieldLayout& layout, const ArrowArray& array, size_t slot);
  void push_fields(const FieldLayout& layout, const ArrowArray& array, size_t slot);
  void push_elements(const FieldLayout& layout, const ArrowArray& array, size_t slot);
  void push_member(const FieldLayout& layout, const ArrowArray& array, size_t slot);

  Arena arena_;
  /// The items of every nested value that is being read, outermost first.
  std::vector<std::optional<Datum>> items_;
};

}  // namespace tenon::arrow_c
