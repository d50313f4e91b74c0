#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <maxminddb.h>

#include "common/value.h"

namespace tenon::io::mmdb {

/// One value of a record. Of a map or an array it is only the head.
struct Entry {
  MMDB_entry_data_s data{};
  /// Where the pointer that led to it ends, or 0 if it stands in its place.
  uint32_t pointer_end = 0;
  uint32_t depth = 0;

  bool is_map() const { return data.type == MMDB_DATA_TYPE_MAP; }
  bool is_array() const { return data.type == MMDB_DATA_TYPE_ARRAY; }
  /// Whether other records may hold the same value, by its offset.
  bool is_shared() const { return pointer_end != 0; }

  /// Of a string, or of bytes.
  std::string_view bytes() const { return {data.utf8_string, data.data_size}; }
  /// Of any integer. One of 128 bits may come out negative.
  Int128 integer() const;
  /// Of any number.
  double real() const;
};

/// Reads one record, an entry at a time. libmaxminddb's own way to read a whole record expands
/// every pointer: that repeats what records share, and has no bound on a damaged file.
class RecordReader {
 public:
  RecordReader(const MMDB_s& database, uint32_t offset)
      : database_(database), root_(read(offset, 0)) {}

  const Entry& root() const { return root_; }

  /// Calls `visit(key, value)` for each member of a map, or with no key for each item of an array.
  /// Returns the offset of their end.
  template <typename Visit>
  uint32_t for_each(const Entry& parent, Visit visit) {
    uint32_t offset = parent.data.offset_to_next;
    for (uint32_t i = 0; i < parent.data.data_size; ++i) {
      const std::string_view key = parent.is_map() ? read_key(offset) : std::string_view();
      const Entry value = read(offset, parent.depth + 1);
      visit(key, value);
      offset = end_of(value);
    }
    return offset;
  }

 private:
  Entry read(uint32_t offset, uint32_t depth);
  /// Moves `offset` past it.
  std::string_view read_key(uint32_t& offset);
  uint32_t end_of(const Entry& entry);

  const MMDB_s& database_;
  size_t bytes_read_ = 0;
  Entry root_;
};

}  // namespace tenon::io::mmdb
