#include "connectors/formats/debezium/connect_schema.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/formats/messages/messages.h"

namespace tenon::io::debezium {
namespace {

using Kind = FieldForm::Kind;

/// PostgreSQL allows no more digits after the point.
constexpr int kLargestScale = 16'383;

struct SemanticType {
  std::string_view name;
  Kind kind;
  int64_t unit = 0;
};

constexpr auto kSemanticTypes = std::to_array<SemanticType>({
    {"org.apache.kafka.connect.data.Decimal", Kind::Decimal},
    {"org.apache.kafka.connect.data.Date", Kind::Days},
    {"org.apache.kafka.connect.data.Time", Kind::Duration, 1'000'000},
    {"org.apache.kafka.connect.data.Timestamp", Kind::Instant, 1'000'000},
    {"io.debezium.data.VariableScaleDecimal", Kind::VariableDecimal},
    {"io.debezium.time.Date", Kind::Days},
    {"io.debezium.time.Year", Kind::Year},
    {"io.debezium.time.Time", Kind::Duration, 1'000'000},
    {"io.debezium.time.MicroTime", Kind::Duration, 1'000},
    {"io.debezium.time.NanoTime", Kind::Duration, 1},
    {"io.debezium.time.MicroDuration", Kind::Duration, 1'000},
    {"io.debezium.time.NanoDuration", Kind::Duration, 1},
    {"io.debezium.time.Timestamp", Kind::Instant, 1'000'000},
    {"io.debezium.time.MicroTimestamp", Kind::Instant, 1'000},
    {"io.debezium.time.NanoTimestamp", Kind::Instant, 1},
});

/// Those whose values are text.
constexpr auto kSpelledTypes = std::to_array<std::pair<std::string_view, TypeId>>({
    {"io.debezium.time.ZonedTimestamp", TypeId::TimestampTz},
    {"io.debezium.time.IsoTimestamp", TypeId::Timestamp},
    {"io.debezium.time.IsoDate", TypeId::Date},
    {"io.debezium.time.Interval", TypeId::Interval},
    {"io.debezium.data.Json", TypeId::Json},
    {"io.debezium.data.Uuid", TypeId::Uuid},
});

FieldForm form_of(const JsonMembers& field, const Type& declared, JsonParts& json) {
  FieldForm form{.kind = value_of(field, "type") == R"("bytes")" ? Kind::Bytes : Kind::Plain};
  const std::string name = json.text(value_of(field, "name"));
  if (const auto* known = std::ranges::find(kSemanticTypes, name, &SemanticType::name);
      known != kSemanticTypes.end()) {
    form.kind = known->kind;
    form.unit = known->unit;
  }
  if (form.kind == Kind::Decimal) {
    const std::string_view parameters = value_of(field, "parameters");
    const JsonMembers members = parameters.empty() ? JsonMembers() : json.members(parameters);
    form.scale = read_scale(json.text(value_of(members, "scale")));
  }
  const std::string_view items = value_of(field, "items");
  if (!items.empty() && declared.nested && declared.nested->kind == NestedType::Kind::List) {
    form.element.push_back(form_of(json.members(items), declared.nested->children[0].type, json));
  }
  return form;
}

std::vector<JsonMembers> fields_of(const JsonMembers& structure, JsonParts& json) {
  std::vector<JsonMembers> fields;
  if (const std::string_view list = value_of(structure, "fields"); !list.empty()) {
    for (const std::string_view field : json.elements(list)) {
      fields.push_back(json.members(field));
    }
  }
  return fields;
}

}  // namespace

std::vector<FieldForm> field_forms(std::string_view schema, const Schema& columns,
                                   JsonParts& json) {
  std::vector<FieldForm> forms(columns.size());
  if (schema.empty()) {
    return forms;
  }
  std::vector<JsonMembers> fields = fields_of(json.members(schema), json);
  // An envelope describes the row twice, and alike.
  const auto row = std::ranges::find_if(fields, [](const JsonMembers& field) {
    const std::string_view name = value_of(field, "field");
    return (name == R"("before")" || name == R"("after")") && !value_of(field, "fields").empty();
  });
  if (row != fields.end()) {
    fields = fields_of(*row, json);
  }
  for (const JsonMembers& field : fields) {
    const std::string name = json.text(value_of(field, "field"));
    for (size_t column = 0; column < columns.size(); ++column) {
      if (same_name(columns[column].name, name)) {
        forms[column] = form_of(field, columns[column].type, json);
      }
    }
  }
  return forms;
}

std::optional<TypeId> type_of_connect_name(std::string_view name) {
  for (const auto& [spelled, type] : kSpelledTypes) {
    if (spelled == name) {
      return type;
    }
  }
  const auto* known = std::ranges::find(kSemanticTypes, name, &SemanticType::name);
  switch (known != kSemanticTypes.end() ? known->kind : Kind::Unknown) {
    case Kind::VariableDecimal:
      // No number holds all its digits.
      return TypeId::Varchar;
    case Kind::Days:
      return TypeId::Date;
    case Kind::Instant:
      return known->unit == 1 ? TypeId::TimestampNs : TypeId::Timestamp;
    case Kind::Duration:
      return name.ends_with("Time") ? TypeId::Time : TypeId::Interval;
    default:
      return std::nullopt;
  }
}

int read_scale(std::string_view text) {
  int scale = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), scale);
  if (error != std::errc{} || end != text.end() || scale < -kLargestScale ||
      scale > kLargestScale) {
    throw BadMessage{fmt::format("{} is not the scale of a decimal", excerpt(text))};
  }
  return scale;
}

}  // namespace tenon::io::debezium
