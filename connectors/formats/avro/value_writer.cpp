#include "connectors/formats/avro/value_writer.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {
namespace {

std::string logical_schema(std::string_view base, std::string_view logical) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", base, logical);
}

std::string decimal_schema(int precision, int scale) {
  return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                     precision, scale);
}

/// How many microseconds make a step of one of Arrow's times of day, or 0 if time-micros cannot
/// hold it.
int64_t micros_per_step(const Type& type) {
  const std::string& format = type.nested->format;
  if (format == "ttu") {
    return 1;
  }
  return format == "ttm" ? 1'000 : (format == "tts" ? 1'000'000 : 0);
}

/// The keys of Avro's maps are strings. Any other MAP is an array of its entries.
bool is_avro_map(const Type& type) {
  return is_map(type) && type.nested->children[0].type.id == TypeId::Varchar;
}

std::string allowed_name(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !is_ascii(c) || std::isalnum(c) == 0; }, '_');
  return name.empty() || is_digit(name[0]) ? '_' + name : name;
}

class SchemaWriter {
 public:
  explicit SchemaWriter(const Warn& warn) : warn_(warn) {}

  /// A record is named by its path, so that its name stays when other columns come and go.
  std::string record(const Schema& fields, const std::string& name) const {
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(),
                           [](const Field& field) { return allowed_name(field.name); });
    names = distinct_names(names);
    std::vector<std::string> members;
    members.reserve(fields.size());
    for (const Field& field : fields) {
      const std::string& own = names[members.size()];
      if (allowed_name(field.name) != field.name) {
        warn_(fmt::format(R"(Avro allows no field "{}", so it is written as "{}")",
                          printable(field.name), own));
      }
      members.push_back(fmt::format(R"({{"name":"{}","type":{},"default":null}})", own,
                                    optional(field.type, fmt::format("{}.{}", name, own))));
    }
    return fmt::format(R"({{"type":"record","name":"{}.Row","fields":[{}]}})", name,
                       fmt::join(members, ","));
  }

  std::string value(const Type& type, const std::string& name) const {
    switch (type.id) {
      case TypeId::Boolean:
        return R"("boolean")";
      case TypeId::TinyInt:
      case TypeId::SmallInt:
      case TypeId::Integer:
      case TypeId::UTinyInt:
      case TypeId::USmallInt:
        return R"("int")";
      case TypeId::BigInt:
      case TypeId::UInteger:
        return R"("long")";
      case TypeId::UBigInt:
        return decimal_schema(20, 0);
      case TypeId::HugeInt:
        return decimal_schema(39, 0);
      case TypeId::Decimal:
        return decimal_schema(type.width, type.scale);
      case TypeId::Float:
        return R"("float")";
      case TypeId::Double:
        return R"("double")";
      case TypeId::Blob:
        return R"("bytes")";
      case TypeId::Uuid:
        return logical_schema("string", "uuid");
      case TypeId::Date:
        return logical_schema("int", "date");
      case TypeId::Time:
        return logical_schema("long", "time-micros");
      case TypeId::Timestamp:
        return logical_schema("long", "local-timestamp-micros");
      case TypeId::TimestampTz:
        return logical_schema("long", "timestamp-micros");
      case TypeId::TimestampNs:
        return logical_schema("long", "local-timestamp-nanos");
      case TypeId::Nested:
        return nested(type, name);
      default:
        return R"("string")";
    }
  }

 private:
  std::string optional(const Type& type, const std::string& name) const {
    return fmt::format(R"(["null",{}])", value(type, name));
  }

  std::string nested(const Type& type, const std::string& name) const {
    const Schema& parts = type.nested->children;
    if (is_struct(type)) {
      return record(parts, name);
    }
    if (is_avro_map(type)) {
      return fmt::format(R"({{"type":"map","values":{}}})", optional(parts[1].type, name));
    }
    if (is_list(type) || is_map(type)) {
      return fmt::format(R"({{"type":"array","items":{}}})",
                         is_list(type)
                             ? optional(parts[0].type, name)
                             : record({{"key", parts[0].type}, {"value", parts[1].type}}, name));
    }
    return micros_per_step(type) > 0 ? logical_schema("long", "time-micros") : R"("string")";
  }

  const Warn& warn_;
};

/// Big-endian, in as few bytes as keep its sign.
void put_decimal(Int128 unscaled, std::string& out) {
  int size = 1;
  while (size < 16 && (unscaled >> ((8 * size) - 1)) != (unscaled >> 127)) {
    ++size;
  }
  put_long(size, out);
  while (size-- > 0) {
    out.push_back(static_cast<char>(unscaled >> (8 * size)));
  }
}

void put_optional(const Type& type, const std::optional<Datum>& value, std::string& out) {
  put_long(value ? 1 : 0, out);
  if (value) {
    put_value(type, *value, out);
  }
}

void put_nested(const Type& type, Datum value, std::string& out) {
  if (!is_struct(type) && !is_list(type) && !is_map(type)) {
    if (const int64_t micros = micros_per_step(type); micros > 0) {
      Cursor steps(value.bytes());
      put_long(micros == 1 ? steps.read_raw<int64_t>() : steps.read_raw<int32_t>() * micros, out);
    } else {
      put_bytes(format_value(type, value), out);
    }
    return;
  }
  const NestedView items(*type.nested, value.bytes());
  const size_t count = is_struct(type) ? type.nested->children.size() : items.size();
  if (!is_struct(type) && count > 0) {
    put_long(static_cast<int64_t>(is_map(type) ? count / 2 : count), out);
  }
  for (size_t i = 0; i < count; ++i) {
    if (i % 2 == 0 && is_avro_map(type)) {
      put_bytes(items.bytes_of(i).value_or(""), out);
    } else {
      put_optional(type.nested->item_type(i), items[i], out);
    }
  }
  if (!is_struct(type)) {
    put_long(0, out);
  }
}

}  // namespace

std::string row_schema(const Schema& columns, const Warn& warn) {
  return SchemaWriter(warn).record(columns, "tenon");
}

std::string value_schema(const Type& type, const Warn& warn) {
  return SchemaWriter(warn).value(type, "tenon.key");
}

void put_row(const Schema& columns, const Batch& batch, size_t row, std::string& out) {
  for (size_t i = 0; i < columns.size(); ++i) {
    put_optional(columns[i].type, batch.columns[i].datum_at(row), out);
  }
}

void put_value(const Type& type, Datum value, std::string& out) {
  switch (type.id) {
    case TypeId::Boolean:
      return put_raw(value.as<uint8_t>(), out);
    case TypeId::TinyInt:
      return put_long(value.as<int8_t>(), out);
    case TypeId::SmallInt:
      return put_long(value.as<int16_t>(), out);
    case TypeId::UTinyInt:
      return put_long(value.as<uint8_t>(), out);
    case TypeId::USmallInt:
      return put_long(value.as<uint16_t>(), out);
    case TypeId::UInteger:
      return put_long(value.as<uint32_t>(), out);
    case TypeId::Integer:
    case TypeId::Date:
      return put_long(value.as<int32_t>(), out);
    case TypeId::BigInt:
    case TypeId::Time:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
    case TypeId::TimestampNs:
      return put_long(value.as<int64_t>(), out);
    case TypeId::UBigInt:
      return put_decimal(value.as<uint64_t>(), out);
    case TypeId::HugeInt:
    case TypeId::Decimal:
      return put_decimal(
          type.storage() == Storage::Int64 ? value.as<int64_t>() : value.as<Int128>(), out);
    case TypeId::Float:
      return put_raw(value.as<float>(), out);
    case TypeId::Double:
      return put_raw(value.as<double>(), out);
    case TypeId::Varchar:
    case TypeId::Blob:
    case TypeId::Json:
      return put_bytes(value.bytes(), out);
    case TypeId::Nested:
      return put_nested(type, value, out);
    default:
      return put_bytes(format_value(type, value), out);
  }
}

}  // namespace tenon::io::avro
