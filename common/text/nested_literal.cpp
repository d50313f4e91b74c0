#include "common/text/nested_literal.h"

#include <algorithm>
#include <vector>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/scanner.h"

namespace tenon {
namespace {

std::string_view without_spaces(std::string_view text) {
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return {std::ranges::find_if_not(text, is_space), text.end()};
}

/// Follows the quotes and brackets of a text.
struct Nesting {
  size_t depth = 0;
  char quote = 0;

  bool escapes(std::string_view text, size_t at) const {
    return text[at] == '\\' && at + 1 < text.size() &&
           (quote != 0 || text[at + 1] == '\'' || text[at + 1] == '"');
  }

  /// Says whether `c` opens or closes a quotation.
  bool take(char c) {
    if (quote != 0 ? c == quote : c == '\'' || c == '"') {
      quote = quote != 0 ? '\0' : c;
      return true;
    }
    if (quote == 0 && (c == '[' || c == '{' || c == '(')) {
      ++depth;
    } else if (quote == 0 && (c == ']' || c == '}' || c == ')') && depth > 0) {
      --depth;
    }
    return false;
  }

  /// Takes the character at `at`, and moves on to the one that it escapes, if any.
  void pass(std::string_view text, size_t& at) {
    if (escapes(text, at)) {
      ++at;
    } else {
      take(text[at]);
    }
  }

  bool is_outside() const { return depth == 0 && quote == 0; }
};

bool is_balanced(std::string_view text) {
  Nesting nesting;
  for (size_t at = 0; at < text.size(); ++at) {
    nesting.pass(text, at);
  }
  return nesting.is_outside();
}

/// Takes the text before the first `stop` that is outside quotes and brackets, and the stop.
std::string_view take_until(std::string_view& text, char stop) {
  Nesting nesting;
  size_t at = 0;
  for (; at < text.size() && (text[at] != stop || !nesting.is_outside()); ++at) {
    nesting.pass(text, at);
  }
  const std::string_view item = text.substr(0, at);
  text.remove_prefix(std::min(at + 1, text.size()));
  return without_spaces(item);
}

/// Quotes go wherever they stand, except within brackets.
std::string_view unquoted(std::string_view text, Arena& arena) {
  if (text.find_first_of("'\"") == std::string_view::npos) {
    return text;
  }
  char* const begin = arena.allocate(text.size());
  char* end = begin;
  Nesting nesting;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = nesting.escapes(text, at);
    const bool is_quote = !is_escape && nesting.take(text[at]);
    if (nesting.depth > 0 || !(is_escape || is_quote)) {
      *end++ = text[at];
    }
    if (is_escape) {
      *end++ = text[++at];
    }
  }
  return {begin, end};
}

class LiteralReader {
 public:
  LiteralReader(const NestedType& type, Arena& arena, const ItemReader& read_item)
      : type_(type), arena_(arena), read_item_(read_item) {}

  std::optional<Datum> read(std::string_view text) {
    const bool is_list = type_.kind == NestedType::Kind::List;
    is_tuple_ = type_.kind == NestedType::Kind::Struct && text.starts_with('(');
    const std::string_view brackets = is_tuple_ ? "()" : is_list ? "[]" : "{}";
    if (!text.starts_with(brackets[0]) || !text.ends_with(brackets[1])) {
      return std::nullopt;
    }
    text = without_spaces(text.substr(1, text.size() - 2));
    if (!is_balanced(text)) {
      return std::nullopt;
    }
    items_.resize(type_.kind == NestedType::Kind::Struct ? type_.children.size() : 0);
    for (bool has_more = !text.empty(); has_more;) {
      const std::string_view rest = text;
      const std::string_view entry = take_until(text, ',');
      has_more = !text.empty() || (rest.ends_with(',') && !entry.ends_with(','));
      if (!read_entry(entry)) {
        return std::nullopt;
      }
    }
    return Datum::of_bytes(encode_nested(type_, items_, arena_));
  }

 private:
  bool read_entry(std::string_view entry) {
    const Schema& children = type_.children;
    if (type_.kind == NestedType::Kind::List) {
      return read_item(children[0].type, entry, items_.emplace_back());
    }
    if (type_.kind == NestedType::Kind::Map) {
      return read_item(children[0].type, take_until(entry, '='), items_.emplace_back()) &&
             items_.back() && read_item(children[1].type, entry, items_.emplace_back());
    }
    if (is_tuple_) {
      const size_t place = fields_read_++;
      return place < children.size() && read_item(children[place].type, entry, items_[place]);
    }
    const std::string_view name = unquoted(take_until(entry, ':'), arena_);
    const auto field =
        std::ranges::find_if(children, [&](const Field& child) { return child.name == name; });
    return field != children.end() &&
           read_item(field->type, entry, items_[field - children.begin()]);
  }

  bool read_item(const Type& type, std::string_view text, std::optional<Datum>& item) {
    text = without_spaces(text);
    return same_name(text, "null") ||
           read_item_(type, is_list_of_json() ? text : unquoted(text, arena_), item);
  }

  bool is_list_of_json() const {
    return type_.kind == NestedType::Kind::List && type_.children[0].type.id == TypeId::Json;
  }

  const NestedType& type_;
  Arena& arena_;
  const ItemReader& read_item_;
  std::vector<std::optional<Datum>> items_;
  /// A STRUCT may be written as `(1, x)`, without names.
  bool is_tuple_ = false;
  size_t fields_read_ = 0;
};

}  // namespace

std::optional<Datum> parse_nested_literal(const NestedType& type, std::string_view text,
                                          Arena& arena, const ItemReader& read_item) {
  return LiteralReader(type, arena, read_item).read(without_spaces(text));
}

}  // namespace tenon
