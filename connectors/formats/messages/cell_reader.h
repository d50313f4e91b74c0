#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io {

namespace json {
class Parser;
}

/// A value of a column's type, or nothing for NULL.
using Cell = std::optional<Datum>;

struct JsonValue {
  enum class Kind : uint8_t { Null, String, Bare, Array, Object };

  Kind kind = Kind::Null;
  /// The content of a string; any other value as it is written. Eight bytes past it are readable.
  std::string_view text;
};

/// What a fault names: the object that holds a value, and the value's column.
struct CellPlace {
  std::string_view object;
  size_t column = 0;
};

/// Gives single JSON values the types of their columns, by the rules of JsonRowDecoder. A fault is
/// thrown as a BadMessage. Bytes point into the text or into the arena.
class CellReader {
 public:
  explicit CellReader(const Schema& columns);
  ~CellReader();

  /// `written` is a part from JsonParts, and is empty for an absent member.
  JsonValue value(std::string_view written, CellPlace place);
  /// `type` is the column's, or that of an item in it.
  Cell read(JsonValue value, const Type& type, CellPlace place);
  /// Reads through a value that is not wanted.
  void check(std::string_view written, CellPlace place);

  Arena& arena() { return arena_; }

 private:
  Cell read_scalar(JsonValue value, const Type& type);
  template <typename Action>
  auto explaining(CellPlace place, const Action& action);

  Target target_;
  std::unique_ptr<json::Parser> parser_;
  Arena arena_;
};

/// The fault of an object that is JSON, but no row.
[[noreturn]] void fail_row(std::string_view object, std::string_view problem);

}  // namespace tenon::io
