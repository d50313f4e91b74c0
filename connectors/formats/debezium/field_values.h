#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/type.h"
#include "connectors/formats/debezium/connect_schema.h"

namespace tenon::io::debezium {

/// Rewrites the values of one column from Debezium's forms to those of plain JSON input.
struct FieldConverter {
  Field column;
  /// In nanoseconds, for a time whose schema gives no unit.
  std::optional<int64_t> unit;
  std::optional<bool> base64_decimals;

  /// Nothing if the value may stay as it is. Throws BadMessage.
  std::optional<std::string> convert(std::string_view value, const FieldForm& form,
                                     JsonParts& json) const;
};

/// Whether a value is `__debezium_unavailable_value`, in the form that any type gives it.
bool is_unavailable(std::string_view value);

}  // namespace tenon::io::debezium
