#include "connectors/files/folder/partition_name.h"

#include <algorithm>
#include <cctype>
#include <climits>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/convert.h"

namespace tenon::io {
namespace {

constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";
constexpr size_t kShownBytes = 40;

/// What a URL leaves as it is, and so does DuckDB.
bool is_unreserved(unsigned char byte) {
  return byte < 0x80 && (std::isalnum(byte) != 0 || std::string_view("-._~").contains(byte));
}

bool is_legible(unsigned char byte) {
  return is_unreserved(byte) || byte == ' ' || byte >= 0x80;
}

std::string percent_encoded(std::string_view text, bool (*stays)(unsigned char byte),
                            bool hides_first) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (stays(byte) && !(hides_first && encoded.empty())) {
      encoded += static_cast<char>(byte);
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

/// Readers look for NULL and for dates before they decode, so one escape keeps such text as it is.
bool would_be_misread(const std::string& text) {
  if (same_name(text, "null") || text == kNullPartition) {
    return true;
  }
  Arena arena;
  const std::optional<Datum> date =
      text.find('-') == 4 ? parse_value(TypeId::Date, text, arena) : std::nullopt;
  const bool is_plain = std::ranges::all_of(text, is_unreserved);
  return date && is_plain && format_value(TypeId::Date, *date) != text;
}

}  // namespace

std::string partition_name(const Field& column, std::optional<Datum> value) {
  // Readers do not decode a column's name, so it is escaped as little as can be.
  const std::string key = percent_encoded(column.name, is_legible, column.name.starts_with('.'));
  const std::string text = value ? format_value(column.type, *value) : std::string(kNullPartition);
  const bool hides_first = value && would_be_misread(text);
  // Escapes make text beyond ASCII three times as long, and readers do without them.
  for (const auto stays : {is_unreserved, is_legible}) {
    std::string name = key + '=' + percent_encoded(text, stays, hides_first);
    if (name.size() <= NAME_MAX) {
      return name;
    }
  }
  throw Error(ErrorKind::Limit,
              fmt::format("--partition-by: the folder for the value '{}{}' of \"{}\" would have a "
                          "name of more than {} bytes",
                          printable(text.substr(0, kShownBytes)),
                          text.size() > kShownBytes ? "..." : "", printable(column.name), NAME_MAX),
              {}, "partition by a shorter column, such as left(x, 20) AS prefix");
}

}  // namespace tenon::io
