#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/options.h"

namespace tenon::io::debezium {

/// The value of the option `format`.
inline constexpr const char* kFormat = "debezium-json";

/// What a message does not say about itself when it comes without its schema.
struct Settings {
  /// In nanoseconds: `timestamp_unit`, and `timestamp_unit.COLUMN` by the column's name.
  std::optional<int64_t> unit;
  std::map<std::string, int64_t> column_units;
  /// `decimal_handling`: true for `precise`, false for `string`.
  std::optional<bool> base64_decimals;
};

/// Takes the format's own options out of `options`.
Settings take_settings(const std::string& relation, Options& options);

}  // namespace tenon::io::debezium
