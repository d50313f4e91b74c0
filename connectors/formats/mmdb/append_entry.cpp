#include "connectors/formats/mmdb/append_entry.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include "common/names.h"
#include "common/text/convert.h"
#include "common/type.h"
#include "common/value.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/columnar/libarrow.h"
#include "connectors/formats/mmdb/database.h"

namespace tenon::io::mmdb {
namespace {

std::string_view checked_text(std::string_view text) {
  if (!is_utf8(text)) {
    throw Damage("a record has a string that is not valid UTF-8");
  }
  return text;
}

std::string scalar_text(const Entry& entry) {
  switch (entry.data.type) {
    case MMDB_DATA_TYPE_UTF8_STRING:
      return std::string(checked_text(entry.bytes()));
    case MMDB_DATA_TYPE_BYTES:
      return format_value(TypeId::Blob, Datum::of_bytes(entry.bytes()));
    case MMDB_DATA_TYPE_BOOLEAN:
      return fmt::to_string(entry.data.boolean);
    case MMDB_DATA_TYPE_FLOAT:
      return format_value(TypeId::Float, Datum::of(entry.data.float_value));
    case MMDB_DATA_TYPE_DOUBLE:
      return format_value(TypeId::Double, Datum::of(entry.data.double_value));
    case MMDB_DATA_TYPE_UINT128:
      return fmt::to_string(static_cast<UInt128>(entry.integer()));
    default:
      return fmt::to_string(entry.integer());
  }
}

void write_as_json(RecordReader& reader, const Entry& entry, std::string& out) {
  if (!entry.is_map() && !entry.is_array()) {
    const bool is_quoted =
        entry.data.type == MMDB_DATA_TYPE_UTF8_STRING || entry.data.type == MMDB_DATA_TYPE_BYTES;
    out += is_quoted ? json_quoted(scalar_text(entry)) : scalar_text(entry);
    return;
  }
  out += entry.is_map() ? '{' : '[';
  std::string_view separator;
  reader.for_each(entry, [&](std::string_view key, const Entry& value) {
    out += std::exchange(separator, ",");
    if (entry.is_map()) {
      out += json_quoted(checked_text(key)) + ':';
    }
    write_as_json(reader, value, out);
  });
  out += entry.is_map() ? '}' : ']';
}

void append_as_text(RecordReader& reader, const Entry& entry, arrow::StringBuilder& builder) {
  if (entry.is_map() || entry.is_array()) {
    std::string json;
    write_as_json(reader, entry, json);
    check(builder.Append(json));
  } else {
    check(builder.Append(scalar_text(entry)));
  }
}

void append_map(RecordReader& reader, const Entry& map, const ValueShape& shape,
                arrow::StructBuilder& builder) {
  check(builder.Append());
  const auto is_unset = [&](const arrow::ArrayBuilder& field) {
    return field.length() < builder.length();
  };
  reader.for_each(map, [&](std::string_view key, const Entry& value) {
    const size_t member = shape.member_of_key.at(key);
    // Of a repeated key the first counts, as in a lookup.
    if (arrow::ArrayBuilder& field = *builder.field_builder(member); is_unset(field)) {
      append_entry(reader, value, shape.members[member], field);
    }
  });
  for (int member = 0; member < builder.num_fields(); ++member) {
    if (arrow::ArrayBuilder& field = *builder.field_builder(member); is_unset(field)) {
      check(field.AppendNull());
    }
  }
}

void append_array(RecordReader& reader, const Entry& array, const ValueShape& shape,
                  arrow::ListBuilder& builder) {
  check(builder.Append());
  reader.for_each(array, [&](std::string_view /*key*/, const Entry& item) {
    append_entry(reader, item, *shape.item, *builder.value_builder());
  });
}

template <typename Builder, typename Scalar>
void append_scalar(arrow::ArrayBuilder& builder, Scalar value) {
  check(static_cast<Builder&>(builder).Append(value));
}

arrow::Decimal128 as_decimal(Int128 value) {
  return {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
}

}  // namespace

void append_entry(RecordReader& reader, const Entry& entry, const ValueShape& shape,
                  arrow::ArrayBuilder& builder) {
  switch (shape.kind) {
    case ValueShape::Kind::Boolean:
      return append_scalar<arrow::BooleanBuilder>(builder, entry.data.boolean);
    case ValueShape::Kind::SmallInteger:
    case ValueShape::Kind::Integer:
      return append_scalar<arrow::Int64Builder>(builder, static_cast<int64_t>(entry.integer()));
    case ValueShape::Kind::WideInteger:
      return append_scalar<arrow::Decimal128Builder>(builder, as_decimal(entry.integer()));
    case ValueShape::Kind::Float:
      return append_scalar<arrow::FloatBuilder>(builder, entry.data.float_value);
    case ValueShape::Kind::Double:
      return append_scalar<arrow::DoubleBuilder>(builder, entry.real());
    case ValueShape::Kind::Bytes:
      return append_scalar<arrow::BinaryBuilder>(builder, entry.bytes());
    case ValueShape::Kind::Map:
      return append_map(reader, entry, shape, static_cast<arrow::StructBuilder&>(builder));
    case ValueShape::Kind::Array:
      return append_array(reader, entry, shape, static_cast<arrow::ListBuilder&>(builder));
    default:
      return append_as_text(reader, entry, static_cast<arrow::StringBuilder&>(builder));
  }
}

}  // namespace tenon::io::mmdb
