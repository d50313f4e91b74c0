#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/type.h"
#include "connectors/formats/messages/json_parts.h"

namespace tenon::io::debezium {

/// How the schema of a message says that one field is written.
struct FieldForm {
  enum class Kind : uint8_t {
    /// There is no schema, or it does not list the field.
    Unknown,
    /// As itself.
    Plain,
    /// Base64.
    Bytes,
    /// The unscaled integer: big-endian, two's complement, in base64.
    Decimal,
    /// An object of such an integer and its scale.
    VariableDecimal,
    /// Days since 1970.
    Days,
    /// The number of a year.
    Year,
    /// Units since 1970.
    Instant,
    /// Units: a length of time, or a time of day.
    Duration,
  };

  Kind kind = Kind::Unknown;
  int scale = 0;
  /// In nanoseconds.
  int64_t unit = 0;
  /// The form of an array's elements, or none.
  std::vector<FieldForm> element;
};

/// One form for each column, from the schema of a key or of an envelope. `schema` may be empty.
std::vector<FieldForm> field_forms(std::string_view schema, const Schema& columns, JsonParts& json);

/// The type of a column whose values Connect or Debezium gives this name, if that says one.
std::optional<TypeId> type_of_connect_name(std::string_view name);

/// Reads the scale of a decimal, from a number or from the text of one.
int read_scale(std::string_view text);

}  // namespace tenon::io::debezium
