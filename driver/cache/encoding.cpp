#include "driver/cache/encoding.h"

#include <algorithm>
#include <utility>

#include "common/invariant.h"
#include "common/nested_type.h"
#include "common/text/zone.h"

namespace tenon::driver {

Encoder& Encoder::number(uint64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

Encoder& Encoder::text(std::string_view text) {
  number(text.size());
  bytes_ += text;
  return *this;
}

Encoder& Encoder::type(const Type& type) {
  number(std::to_underlying(type.id)).number(type.width).number(type.scale);
  text(type.zone != nullptr ? type.zone->name() : "");
  number(type.nested != nullptr ? 1 : 0);
  if (const NestedType* nested = type.nested.get()) {
    number(std::to_underlying(nested->kind)).columns(nested->children);
    text(nested->format).text(nested->metadata).number(nested->child_spellings.size());
    for (const ArrowSpelling& spelling : nested->child_spellings) {
      text(spelling.format).text(spelling.metadata).number(spelling.nullable ? 1 : 0);
    }
  }
  return *this;
}

Encoder& Encoder::columns(const Schema& columns) {
  number(columns.size());
  for (const Field& column : columns) {
    text(column.name).type(column.type);
  }
  return *this;
}

std::string_view Decoder::take(size_t bytes) {
  invariant(bytes <= rest_.size(), "a note is read as it was written");
  return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
}

uint64_t Decoder::number() {
  uint64_t number = 0;
  take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::string Decoder::text() {
  return std::string(take(number()));
}

Type Decoder::type() {
  Type type(static_cast<TypeId>(number()));
  type.width = number();
  type.scale = number();
  const std::string zone = text();
  type.zone = zone.empty() ? nullptr : Zone::find(zone);
  if (number() != 0) {
    NestedType nested{static_cast<NestedType::Kind>(number()), columns(), text(), text()};
    nested.child_spellings.resize(number());
    for (ArrowSpelling& spelling : nested.child_spellings) {
      spelling = {text(), text(), number() != 0};
    }
    type.nested = std::make_shared<const NestedType>(std::move(nested));
  }
  return type;
}

Schema Decoder::columns() {
  Schema columns(number());
  std::ranges::generate(columns, [this] { return Field{text(), type()}; });
  return columns;
}

std::vector<std::string> Decoder::texts() {
  std::vector<std::string> texts(number());
  std::ranges::generate(texts, [this] { return text(); });
  return texts;
}

}  // namespace tenon::driver
