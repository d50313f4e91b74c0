#include "connectors/formats/text/json_values.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "common/limits.h"
#include "common/names.h"
#include "common/nested_encoding.h"
#include "connectors/formats/text/nested_json.h"
#include "connectors/formats/text/plain_values.h"

namespace tenon::io {
namespace json {
namespace {

using Items = std::vector<std::optional<Datum>>;

void write_value(ondemand::value& value, size_t depth, std::string* out);

void write_text(std::string* out, std::string_view text) {
  if (out != nullptr) {
    *out += text;
  }
}

void write_container(ondemand::value& value, bool is_object, size_t depth, std::string* out) {
  check_depth(depth);
  std::string_view comma;
  if (is_object) {
    for (ondemand::field field : value.get_object()) {
      write_text(out, std::exchange(comma, ","));
      write_text(out, trimmed(field.key_raw_json_token()));
      write_text(out, ":");
      write_value(field.value(), depth + 1, out);
    }
  } else {
    for (ondemand::value element : value.get_array()) {
      write_text(out, std::exchange(comma, ","));
      write_value(element, depth + 1, out);
    }
  }
}

/// Checks a value, and writes it without spaces unless `out` is null.
void write_value(ondemand::value& value, size_t depth, std::string* out) {
  const std::string_view token = token_of(value);
  write_text(out, token);
  if (token == "{" || token == "[") {
    write_container(value, token == "{", depth, out);
    write_text(out, token == "{" ? "}" : "]");
  } else if (token[0] == '"') {
    string_of(value, token);
  } else {
    check_bare_token(token);
  }
}

/// As it is written.
std::optional<Datum> read_json_scalar(ondemand::value& value, std::string_view token,
                                      const Target& target) {
  if (token[0] != '"') {
    check_bare_token(token);
  } else if (target.options.null.has(string_of(value, token))) {
    return std::nullopt;
  }
  return Datum::of_bytes(token);
}

void warn_of_quoting(const Target& target, std::string_view token) {
  if (!target.inferred || !target.feeds_json || target.options.all_varchar) {
    return;
  }
  target.options.warnings->add("late kind", target.path, [&] {
    return fmt::format(
        "{}: the value that begins with {} stands where the sample had only strings, and becomes a "
        "string too; declare its column as JSON, or for a file say WITH (sample_size = -1)",
        printable(target.path), excerpt(token));
  });
}

/// Reads the items of nested values, whose strings have no spelling of their own.
class NestedReader {
 public:
  NestedReader(const Target& target, Arena& arena) : target_(target), arena_(arena) {}

  /// Nothing if `token` does not open a value of that kind.
  std::optional<Datum> read(ondemand::value& value, std::string_view token,
                            const NestedType& type) {
    Items items;
    if (type.kind == NestedType::Kind::List && token == "[") {
      for (ondemand::value element : value.get_array()) {
        items.push_back(item(element, type.children[0].type));
      }
    } else if (type.kind == NestedType::Kind::Struct && token == "{") {
      items = struct_items(value, type.children);
    } else if (type.kind == NestedType::Kind::Map && token == "{") {
      items = map_items(value, type.children[0].type, type.children[1].type);
    } else {
      return std::nullopt;
    }
    return Datum::of_bytes(encode_nested(type, items, arena_));
  }

 private:
  std::optional<Datum> item(ondemand::value& value, const Type& type) {
    return read_value(value, type, target_, {}, arena_);
  }

  Items struct_items(ondemand::value& value, const Schema& fields) {
    Items items(fields.size());
    size_t next = 0;
    for (ondemand::field field : value.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (next == fields.size() || fields[next].name != key) {
        next = std::ranges::find_if(fields, [&](auto& f) { return same_name(f.name, key); }) -
               fields.begin();
      }
      if (next == fields.size()) {
        warn_of_unknown_key(target_, key);
        check_value(field.value());
      } else if (items[next]) {
        throw BadJson{fmt::format("the key {} is given twice", excerpt(key))};
      } else {
        items[next] = item(field.value(), fields[next].type);
        ++next;
      }
    }
    return items;
  }

  Items map_items(ondemand::value& value, const Type& key_type, const Type& value_type) {
    const FieldParser keys(key_type, target_, {});
    Items items;
    for (ondemand::field field : value.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (!items.emplace_back(keys.parse(key, arena_))) {
        throw BadValue{keys, std::string(key)};
      }
      items.push_back(item(field.value(), value_type));
    }
    return items;
  }

  const Target& target_;
  Arena& arena_;
};

}  // namespace

std::string_view Parser::load(std::string_view text) {
  size_ = text.size();
  copy_.reserve(size_, 0);
  *std::ranges::copy(text, copy_.data()).out = '\n';
  return {copy_.data(), size_};
}

ondemand::document Parser::document() {
  return parser_.iterate(copy_.data(), size_, size_ + Buffer::kSlack);
}

std::string_view words_for(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "it is not valid UTF-8; if the file has another encoding, name it, as in "
             "WITH (encoding = 'windows-1252')";
    case simdjson::UNCLOSED_STRING:
      return "a string is never closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a control character that is not escaped";
    case simdjson::STRING_ERROR:
      return "a string holds a bad escape";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "it does not end with its closing bracket";
    case simdjson::MEMALLOC:
      throw std::bad_alloc();
    default:
      return "a comma, colon, quote or bracket is missing or out of place";
  }
}

void end_document(ondemand::document& document) {
  if (!document.at_end()) {
    throw BadJson{"more follows the closing bracket"};
  }
}

bool is_bare_token(std::string_view token) {
  int64_t integer = 0;
  double real = 0;
  return plain::read_integer(token, integer) || token == "null" || token == "true" ||
         token == "false" || plain::read_double(token, '.', real) || is_non_finite(token) ||
         (token.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
          !token.ends_with('-') && read_number(token, '.'));
}

void check_bare_token(std::string_view token) {
  if (!is_bare_token(token)) {
    throw BadJson{fmt::format("{} is not a value", excerpt(token))};
  }
}

void check_depth(size_t depth) {
  if (depth >= limits::kNesting) {
    throw BadJson{fmt::format("it nests more than {} levels deep", limits::kNesting)};
  }
}

void check_value(ondemand::value& value, size_t depth) {
  write_value(value, depth, nullptr);
}

void warn_of_unknown_key(const Target& target, std::string_view key) {
  if (!target.inferred) {
    return;
  }
  target.options.warnings->add("late key", key, [&] {
    return fmt::format(
        "{}: the key \"{}\" was not in the sample that gave {} its columns, and is left out; "
        "declare them, or to look at every record of a file first, say WITH (sample_size = -1)",
        printable(target.path), printable(key), printable(target.relation));
  });
}

std::optional<Datum> read_value(ondemand::value& value, const Type& type, const Target& target,
                                Spelling spelling, Arena& arena) {
  std::string_view text = token_of(value);
  if (text == "null") {
    return std::nullopt;
  }
  if (type.id == TypeId::Nested) {
    if (const auto nested = NestedReader(target, arena).read(value, text, *type.nested)) {
      return nested;
    }
  }
  if (type.is_json() && text[0] != '{' && text[0] != '[') {
    return read_json_scalar(value, text, target);
  }
  if (type.id == TypeId::Varchar && text[0] != '"' && !spelling.is_given) {
    warn_of_quoting(target, text);
  }
  bool may_convert = true;
  if (text == "{" || text == "[") {
    std::string written;
    write_value(value, 1, &written);
    text = arena.copy(written);
    if (type.is_json()) {
      return Datum::of_bytes(text);
    }
    may_convert = type.id == TypeId::Varchar;
  } else if (text[0] == '"') {
    text = string_of(value, text);
    const bool is_text = type.id == TypeId::Varchar || type.id == TypeId::Blob;
    if (target.options.null.has(text) || (!is_text && trimmed(text).empty())) {
      return std::nullopt;
    }
  } else {
    check_bare_token(text);
    spelling.mark = DecimalMark::Point;
  }
  const FieldParser parser(type, target, spelling);
  const std::optional<Datum> datum = may_convert ? parser.parse(text, arena) : std::nullopt;
  if (!datum) {
    throw BadValue{parser, std::string(text)};
  }
  return datum;
}

}  // namespace json

std::optional<Datum> parse_nested_json(const NestedType& type, std::string_view text,
                                       const Target& target, Arena& arena) {
  // DuckDB's own text mostly shows itself at once, which saves an exception.
  if (text.starts_with("{'") || text.starts_with("['")) {
    return std::nullopt;
  }
  try {
    json::Parser parser;
    parser.load(text);
    json::ondemand::document document = parser.document();
    json::ondemand::value value = document.get_value();
    const auto datum = json::NestedReader(target, arena).read(value, json::token_of(value), type);
    return datum && document.at_end() ? datum : std::nullopt;
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  } catch (const json::BadJson&) {
    return std::nullopt;
  } catch (const json::BadValue&) {
    return std::nullopt;
  }
}

}  // namespace tenon::io
