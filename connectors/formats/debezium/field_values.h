#pragma once

#include <cstdint>
#include <optional>

#include "common/type.h"
#include "connectors/formats/debezium/connect_schema.h"
#include "connectors/formats/debezium/options.h"
#include "connectors/formats/messages/cell_reader.h"
#include "connectors/warnings.h"

namespace tenon::io::debezium {

/// Gives the values of one column, in Debezium's forms or those of plain JSON, the column's type.
struct FieldConverter {
  Field column;
  /// In nanoseconds, for a time whose schema gives no unit.
  std::optional<int64_t> unit;
  std::optional<bool> base64_decimals;
  std::optional<Binary> binary;
  /// The unit was given for all columns, and it has yet to warn that it may not be this one's.
  bool doubts_unit = false;
  Warn warn;

  /// Throws BadMessage.
  Cell convert(JsonValue value, const FieldForm& form, CellPlace place, JsonParts& json,
               CellReader& cells);
};

/// Whether a value is `__debezium_unavailable_value`, in the form that any type gives it.
bool is_unavailable(JsonValue value);

}  // namespace tenon::io::debezium
