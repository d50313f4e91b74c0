#include "connectors/formats/mmdb/value_shape.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <arrow/type.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/value.h"
#include "connectors/formats/mmdb/record_reader.h"

namespace tenon::io::mmdb {
namespace {

using Kind = ValueShape::Kind;

constexpr int kWideDigits = 38;

Kind kind_of_unsigned(UInt128 value) {
  constexpr UInt128 kTenToThe19 = 10'000'000'000'000'000'000U;
  if (value <= UInt128{1} << 53) {
    return Kind::SmallInteger;
  }
  if (value <= INT64_MAX) {
    return Kind::Integer;
  }
  return value < kTenToThe19 * kTenToThe19 ? Kind::WideInteger : Kind::Text;
}

Kind kind_of(const Entry& entry) {
  switch (entry.data.type) {
    case MMDB_DATA_TYPE_BOOLEAN:
      return Kind::Boolean;
    case MMDB_DATA_TYPE_FLOAT:
      return Kind::Float;
    case MMDB_DATA_TYPE_DOUBLE:
      return Kind::Double;
    case MMDB_DATA_TYPE_BYTES:
      return Kind::Bytes;
    case MMDB_DATA_TYPE_UTF8_STRING:
      return Kind::Text;
    case MMDB_DATA_TYPE_MAP:
      return Kind::Map;
    case MMDB_DATA_TYPE_ARRAY:
      return Kind::Array;
    case MMDB_DATA_TYPE_INT32:
      return Kind::SmallInteger;
    default:
      return kind_of_unsigned(entry.integer());
  }
}

bool is_integer_kind(Kind kind) {
  return kind == Kind::SmallInteger || kind == Kind::Integer || kind == Kind::WideInteger;
}

bool fits_double(Kind kind) {
  return kind == Kind::SmallInteger || kind == Kind::Float || kind == Kind::Double;
}

Kind common_kind(Kind known, Kind met) {
  if (known == Kind::None || known == met) {
    return met;
  }
  if (is_integer_kind(known) && is_integer_kind(met)) {
    return std::max(known, met);
  }
  return fits_double(known) && fits_double(met) ? Kind::Double : Kind::Text;
}

class RecordSurvey {
 public:
  void add(RecordReader& reader, const Entry& entry, ValueShape& shape) {
    shape.kind = common_kind(shape.kind, kind_of(entry));
    if (shape.kind != Kind::Map && shape.kind != Kind::Array) {
      return;
    }
    if (entry.is_shared() && !surveyed_.insert((shape.id << 32) | entry.data.offset).second) {
      return;
    }
    reader.for_each(entry, [&](std::string_view key, const Entry& value) {
      add(reader, value, entry.is_map() ? member_of(shape, key) : item_of(shape));
    });
  }

 private:
  ValueShape& member_of(ValueShape& map, std::string_view key) {
    const auto [place, is_new] = map.member_of_key.try_emplace(key, map.members.size());
    if (is_new) {
      map.members.push_back({.id = next_id(), .key = key});
    }
    return map.members[place->second];
  }

  ValueShape& item_of(ValueShape& array) {
    if (!array.item) {
      array.item = std::make_unique<ValueShape>(ValueShape{.id = next_id()});
    }
    return *array.item;
  }

  uint64_t next_id() {
    if (++shapes_ >= limits::kColumns) {
      throw Error(ErrorKind::Limit, fmt::format("its records make more than {} columns and fields",
                                                limits::kColumns));
    }
    return shapes_;
  }

  uint64_t shapes_ = 0;
  /// The id of a shape, and the offset of a shared value that it holds.
  std::unordered_set<uint64_t> surveyed_;
};

/// A STRUCT needs a field, so maps that are always empty are text.
void settle_empty_maps(ValueShape& shape) {
  if (shape.kind == Kind::Map && shape.members.empty()) {
    shape.kind = Kind::Text;
  }
  std::ranges::for_each(shape.members, settle_empty_maps);
  if (shape.item) {
    settle_empty_maps(*shape.item);
  }
}

std::shared_ptr<arrow::DataType> struct_type_of(const ValueShape& map) {
  const std::vector<std::string> names = with_member_names({}, map);
  arrow::FieldVector fields;
  fields.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    fields.push_back(arrow::field(names[i], arrow_type_of(map.members[i])));
  }
  return arrow::struct_(fields);
}

}  // namespace

ValueShape survey_records(const MMDB_s& database, const RecordSet& records) {
  ValueShape shape;
  RecordSurvey survey;
  records.for_each([&](uint32_t offset) {
    RecordReader reader(database, offset);
    survey.add(reader, reader.root(), shape);
  });
  if (shape.kind == Kind::None || shape.kind == Kind::Map) {
    shape.kind = Kind::Map;
    std::ranges::for_each(shape.members, settle_empty_maps);
  } else {
    settle_empty_maps(shape);
  }
  return shape;
}

std::shared_ptr<arrow::DataType> arrow_type_of(const ValueShape& shape) {
  switch (shape.kind) {
    case Kind::Boolean:
      return arrow::boolean();
    case Kind::SmallInteger:
    case Kind::Integer:
      return arrow::int64();
    case Kind::WideInteger:
      return arrow::decimal128(kWideDigits, 0);
    case Kind::Float:
      return arrow::float32();
    case Kind::Double:
      return arrow::float64();
    case Kind::Bytes:
      return arrow::binary();
    case Kind::Map:
      return struct_type_of(shape);
    case Kind::Array:
      return arrow::list(shape.item ? arrow_type_of(*shape.item) : arrow::utf8());
    default:
      return arrow::utf8();
  }
}

std::vector<std::string> with_member_names(std::vector<std::string> names, const ValueShape& map) {
  names.reserve(names.size() + map.members.size());
  for (const ValueShape& member : map.members) {
    names.push_back(printable(member.key));
  }
  return distinct_names(names);
}

}  // namespace tenon::io::mmdb
