#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <simdjson.h>

#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/field_parser.h"

/// JSON values, in a record or in a field of any text. simdjson's errors pass as its exceptions.
namespace tenon::io::json {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= Buffer::kSlack);

/// Thrown for text that is not JSON, where simdjson would not notice.
struct BadJson {
  std::string problem;
};

/// Thrown for a value that is not of its type.
struct BadValue {
  FieldParser parser;
  std::string text;
};

/// Parses a copy of each text. simdjson looks at the byte after a text whose brackets are not
/// closed, and must not find a comma or a bracket there.
class Parser {
 public:
  /// Copies `text`, and gives the copy, which lasts until the next call.
  std::string_view load(std::string_view text);
  ondemand::document document();

 private:
  ondemand::parser parser_;
  Buffer copy_;
  size_t size_ = 0;
};

/// What is wrong with the text, for a message. Throws if the fault is a lack of memory.
std::string_view words_for(simdjson::error_code error);

/// Throws if anything follows the value that was read.
void end_document(ondemand::document& document);

/// A scalar as it is written, or the bracket that opens an object or an array.
inline std::string_view token_of(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (token.size() > 1 && is_space(token.back())) {
    token.remove_suffix(1);
  }
  if (token.starts_with('"')) {
    // simdjson passes over an unread string before a colon as if it were a key.
    value.get_raw_json_string().value();
  }
  return token;
}

/// The value of a string whose token is given.
inline std::string_view string_of(ondemand::value& value, std::string_view token) {
  return token.contains('\\') ? value.get_string().value() : token.substr(1, token.size() - 2);
}

/// Whether `token` is a number, `true`, `false` or `null`. Eight bytes after it must be readable.
bool is_bare_token(std::string_view token);
/// Throws unless it is.
void check_bare_token(std::string_view token);
/// Throws at `limits::kNesting` levels.
void check_depth(size_t depth);

/// Reads through a value that is not wanted, so that a record's faults do not depend on the query.
void check_value(ondemand::value& value, size_t depth = 1);

/// For a key that no column or field takes. Only where those were inferred is that worth a word.
void warn_of_unknown_key(const Target& target, std::string_view key);

/// Nothing for null. Bytes point into the text, the parser or `arena`.
std::optional<Datum> read_value(ondemand::value& value, const Type& type, const Target& target,
                                Spelling spelling, Arena& arena);

}  // namespace tenon::io::json
