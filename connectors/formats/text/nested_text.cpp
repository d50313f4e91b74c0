#include "connectors/formats/text/nested_text.h"

#include "common/text/nested_literal.h"
#include "connectors/formats/text/nested_json.h"

namespace tenon::io {

std::optional<Datum> parse_nested_text(const NestedType& type, std::string_view text,
                                       const Target& target, Arena& arena) {
  if (type.kind == NestedType::Kind::Other) {
    return std::nullopt;
  }
  const auto read_item = [&](const Type& own, std::string_view written,
                             std::optional<Datum>& item) {
    item = FieldParser(own, target, {.mark = DecimalMark::Point}).parse(written, arena);
    return item.has_value();
  };
  const std::optional<Datum> from_json = parse_nested_json(type, text, target, arena);
  return from_json ? from_json : parse_nested_literal(type, text, arena, read_item);
}

}  // namespace tenon::io
