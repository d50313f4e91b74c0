#include "connectors/formats/text/nested_text.h"

#include <algorithm>
#include <string>
#include <vector>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/nested_json.h"

namespace tenon::io {
namespace {

/// Takes the text before the first `stop` that is outside quotes and brackets, and the stop.
std::string_view take_until(std::string_view& text, char stop) {
  size_t depth = 0;
  char quote = 0;
  size_t at = 0;
  for (; at < text.size() && (text[at] != stop || depth > 0 || quote != 0); ++at) {
    const char c = text[at];
    if (quote != 0) {
      at += c == '\\' && at + 1 < text.size() ? 1 : 0;
      quote = c == quote ? '\0' : quote;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  const std::string_view item = text.substr(0, at);
  text.remove_prefix(std::min(at + 1, text.size()));
  return trimmed(item);
}

std::string_view unquoted(std::string_view text, Arena& arena) {
  if (text.size() < 2 || (text[0] != '\'' && text[0] != '"') || text.back() != text[0]) {
    return text;
  }
  char* const begin = arena.allocate(text.size());
  char* end = begin;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    at += text[at] == '\\' ? 1 : 0;
    *end++ = text[at];
  }
  return {begin, end};
}

class LiteralReader {
 public:
  LiteralReader(const Target& target, Arena& arena) : target_(target), arena_(arena) {}

  std::optional<Datum> read(const NestedType& type, std::string_view text) {
    const bool is_list = type.kind == NestedType::Kind::List;
    if (!eat(text, is_list ? "[" : "{") || !text.ends_with(is_list ? ']' : '}')) {
      return std::nullopt;
    }
    text = trimmed(text.substr(0, text.size() - 1));
    std::vector<std::optional<Datum>> items;
    items.resize(type.kind == NestedType::Kind::Struct ? type.children.size() : 0);
    while (!text.empty()) {
      if (!read_entry(type, take_until(text, ','), items)) {
        return std::nullopt;
      }
    }
    return Datum::of_bytes(encode_nested(type, items, arena_));
  }

 private:
  bool read_entry(const NestedType& type, std::string_view entry,
                  std::vector<std::optional<Datum>>& items) {
    if (type.kind == NestedType::Kind::List) {
      return read_item(type.children[0].type, entry, items.emplace_back());
    }
    if (type.kind == NestedType::Kind::Map) {
      return read_item(type.children[0].type, take_until(entry, '='), items.emplace_back()) &&
             items.back() && read_item(type.children[1].type, entry, items.emplace_back());
    }
    const std::string_view name = unquoted(take_until(entry, ':'), arena_);
    const auto field = std::ranges::find_if(
        type.children, [&](const Field& child) { return same_name(child.name, name); });
    return field != type.children.end() &&
           read_item(field->type, entry, items[field - type.children.begin()]);
  }

  bool read_item(const Type& type, std::string_view text, std::optional<Datum>& item) {
    text = trimmed(text);
    if (same_name(text, "null")) {
      return true;
    }
    const FieldParser parser(type, target_, {.mark = DecimalMark::Point});
    item = text.empty() ? std::nullopt : parser.parse(unquoted(text, arena_), arena_);
    return item.has_value();
  }

  const Target& target_;
  Arena& arena_;
};

}  // namespace

std::optional<Datum> parse_nested_text(const NestedType& type, std::string_view text,
                                       const Target& target, Arena& arena) {
  if (type.kind == NestedType::Kind::Other) {
    return std::nullopt;
  }
  const std::optional<Datum> from_json = parse_nested_json(type, text, target, arena);
  return from_json ? from_json : LiteralReader(target, arena).read(type, text);
}

}  // namespace tenon::io
