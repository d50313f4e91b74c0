#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "api/include/tenon/arrow_abi.h"
#include "common/arrow/format.h"

namespace tenon::arrow_c {

/// How to read the arrays of one Arrow field as values of one Type.
struct FieldLayout {
  Format format;
  Type type;
  /// The field's place among its parent's children.
  size_t index = 0;
  /// How many children each of its arrays has.
  size_t arrow_children = 0;
  /// In the order of the type's children. A dictionary has its values; runs have their ends and
  /// their values; a map has its entries.
  std::vector<FieldLayout> children;
};

/// The type that a field has when nothing is declared. A dictionary or runs have their values'.
Type type_of(const ArrowSchema& field);

/// Nothing if the field's values are not of type `declared`. Arrow's null type suits any.
std::optional<FieldLayout> bind_field(const ArrowSchema& field, const Type& declared);

/// Throws error[input] unless `array` has the buffers and the children of its layout.
void check_array(const FieldLayout& layout, const ArrowArray* array);

inline std::string_view name_of(const ArrowSchema& field) {
  return field.name != nullptr ? field.name : "";
}

}  // namespace tenon::arrow_c
