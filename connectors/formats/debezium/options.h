#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/options.h"

namespace tenon::io::debezium {

/// The value of the option `format`.
inline constexpr const char* kFormat = "debezium-json";

/// How the text of a BLOB is written.
enum class Binary : uint8_t { Base64, UrlSafeBase64, Hex, Text };

/// What messages do not say about themselves, and what to take from them.
struct Settings {
  /// In nanoseconds: `timestamp_unit`, and `timestamp_unit.COLUMN` by the column's name.
  std::optional<int64_t> unit;
  std::map<std::string, int64_t> column_units;
  /// `decimal_handling`: true for `precise`, false for `string`.
  std::optional<bool> base64_decimals;
  /// `binary_handling`
  std::optional<Binary> binary;
  /// `await_snapshot`
  std::optional<bool> awaits_snapshot;
  /// `changes = 'inserts'`
  bool takes_only_inserts = false;
  /// `unavailable = 'error'`
  bool refuses_unavailable = false;
  /// The format is declared as one of plain rows.
  bool refuses_envelopes = false;
  /// The same, for rows that drive: each message is a row, whatever befell it in its table.
  bool takes_all_as_inserts = false;
};

/// Takes the format's own options out of `options`.
Settings take_settings(const std::string& relation, Options& options);

}  // namespace tenon::io::debezium
