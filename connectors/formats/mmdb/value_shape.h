#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arrow/type_fwd.h>
#include <maxminddb.h>

#include "connectors/formats/mmdb/record_set.h"

namespace tenon::io::mmdb {

/// What the values at one place in all records have in common. Its keys point into the database.
struct ValueShape {
  /// The narrowest type that holds them all. Text holds anything.
  enum class Kind : uint8_t {
    None,
    Boolean,
    /// A double holds it exactly.
    SmallInteger,
    Integer,
    /// Up to 38 digits.
    WideInteger,
    Float,
    Double,
    Bytes,
    Text,
    Map,
    Array,
  };

  Kind kind = Kind::None;
  /// It differs from that of every other shape of the file.
  uint64_t id = 0;
  /// Its key in the map that holds it.
  std::string_view key;
  /// Of a map, in the order in which they were met.
  std::vector<ValueShape> members;
  std::unordered_map<std::string_view, size_t> member_of_key;
  /// Of an array.
  std::unique_ptr<ValueShape> item;
};

/// Reads every record, and every map or array that they share once. Throws Damage.
ValueShape survey_records(const MMDB_s& database, const RecordSet& records);

std::shared_ptr<arrow::DataType> arrow_type_of(const ValueShape& shape);

/// `names`, and then the keys of a map, as names that differ even without regard to case.
std::vector<std::string> with_member_names(std::vector<std::string> names, const ValueShape& map);

}  // namespace tenon::io::mmdb
