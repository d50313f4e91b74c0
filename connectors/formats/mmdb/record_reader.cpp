#include "connectors/formats/mmdb/record_reader.h"

#include <array>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "connectors/formats/mmdb/database.h"

namespace tenon::io::mmdb {
namespace {

constexpr uint32_t kDeepestEntry = 64;
/// What an entry counts toward the size of its record, beside its text.
constexpr size_t kEntryBytes = 8;

bool is_value_type(uint32_t type) {
  return type >= MMDB_DATA_TYPE_UTF8_STRING && type <= MMDB_DATA_TYPE_FLOAT &&
         type != MMDB_DATA_TYPE_CONTAINER && type != MMDB_DATA_TYPE_END_MARKER;
}

/// The library does not say where a pointer to a map or an array ends. Its first byte does.
uint32_t pointer_bytes(uint8_t first) {
  return 2 + ((first >> 3) & 3);
}

}  // namespace

Int128 Entry::integer() const {
  switch (data.type) {
    case MMDB_DATA_TYPE_UINT16:
      return data.uint16;
    case MMDB_DATA_TYPE_UINT32:
      return data.uint32;
    case MMDB_DATA_TYPE_INT32:
      return data.int32;
    case MMDB_DATA_TYPE_UINT64:
      return data.uint64;
    default:
      return static_cast<Int128>(data.uint128);
  }
}

double Entry::real() const {
  if (data.type == MMDB_DATA_TYPE_FLOAT) {
    return data.float_value;
  }
  return data.type == MMDB_DATA_TYPE_DOUBLE ? data.double_value : static_cast<double>(integer());
}

Entry RecordReader::read(uint32_t offset, uint32_t depth) {
  if (depth > kDeepestEntry) {
    throw Damage(
        fmt::format("a record holds itself, or has more than {} levels of nesting", kDeepestEntry));
  }
  static constexpr std::array<const char*, 1> kNoPath = {nullptr};
  MMDB_entry_s start{.mmdb = &database_, .offset = offset};
  Entry entry{.depth = depth};
  if (MMDB_aget_value(&start, &entry.data, kNoPath.data()) != MMDB_SUCCESS ||
      !is_value_type(entry.data.type)) {
    throw Damage(fmt::format("its data section has no valid value at byte {}", offset));
  }
  if (entry.data.offset != offset) {
    entry.pointer_end = offset + pointer_bytes(database_.data_section[offset]);
  }
  bytes_read_ += kEntryBytes + entry.data.data_size;
  if (bytes_read_ > limits::kRecordBytes) {
    throw Error(ErrorKind::Limit,
                fmt::format("a record holds more than {} MiB", limits::kRecordBytes >> 20));
  }
  return entry;
}

std::string_view RecordReader::read_key(uint32_t& offset) {
  const Entry key = read(offset, 0);
  if (key.data.type != MMDB_DATA_TYPE_UTF8_STRING) {
    throw Damage(fmt::format("its data section has a key that is no string at byte {}", offset));
  }
  offset = end_of(key);
  return key.bytes();
}

uint32_t RecordReader::end_of(const Entry& entry) {
  if (entry.is_shared()) {
    return entry.pointer_end;
  }
  if (entry.is_map() || entry.is_array()) {
    return for_each(entry, [](std::string_view /*key*/, const Entry& /*value*/) {});
  }
  return entry.data.offset_to_next;
}

}  // namespace tenon::io::mmdb
