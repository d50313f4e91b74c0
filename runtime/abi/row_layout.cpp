#include "runtime/abi/row_layout.h"

#include <bit>

namespace tenon::runtime {
namespace {

constexpr uint32_t kFirstValidBit = 4;
constexpr uint32_t kCacheLine = 64;

uint32_t width_of(const Type& type) {
  return type.is_bytes() ? sizeof(StringSlot) : size_of(type.storage());
}

/// A row whose size is a power of two never straddles cache lines, which is worth a third more.
uint32_t padded(uint32_t size) {
  const uint32_t aligned = size <= 8 ? std::bit_ceil(size) : (size + 7) / 8 * 8;
  const uint32_t power = std::bit_ceil(aligned);
  return power <= kCacheLine && power * 3 <= aligned * 4 ? power : aligned;
}

}  // namespace

RowLayout::RowLayout(const std::vector<Type>& types, RowExtras extras) {
  for (const Type& type : types) {
    fields.push_back({type, 0, kFirstValidBit + static_cast<uint32_t>(fields.size())});
  }
  uint32_t size = 0;
  const auto take = [&](uint32_t bytes) { return std::exchange(size, size + bytes); };

  // The widest first, so that all are aligned.
  for (uint32_t width = 16; width > 0; width /= 2) {
    for (RowField& field : fields) {
      if (width_of(field.type) == width) {
        field.offset = take(width);
      }
    }
    if (width == 8) {
      touched = extras.touched ? take(8) : 0;
      link = extras.link ? take(4) : 0;
      previous = extras.previous ? take(4) : 0;
      twin = extras.twin ? take(4) : 0;
    }
  }
  flag_bytes = (kFirstValidBit + fields.size() + 7) / 8;
  flags = take(flag_bytes);
  stride = padded(size);

  for (const RowField& field : fields) {
    if (field.type.is_bytes()) {
      strings.push_back(field.offset);
    }
  }
}

std::optional<Datum> RowLayout::datum_of(const char* row, size_t index, uintptr_t origin) const {
  const RowField& field = fields[index];
  if (!is_valid(row, field)) {
    return std::nullopt;
  }
  if (field.type.is_bytes()) {
    return Datum::of_bytes(string_in(row + field.offset, origin));
  }
  Datum datum;
  std::memcpy(static_cast<void*>(&datum), row + field.offset, size_of(field.type.storage()));
  return datum;
}

Value RowLayout::value_of(const char* row, size_t index, uintptr_t origin) const {
  const std::optional<Datum> datum = datum_of(row, index, origin);
  return datum ? Value(fields[index].type, *datum) : Value(fields[index].type);
}

}  // namespace tenon::runtime
