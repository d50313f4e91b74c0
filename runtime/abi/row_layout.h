#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "common/value.h"
#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// The low bits of a row's first flag byte. The bits after them say which fields are not NULL.
enum RowFlag : uint8_t {
  /// Probes can reach the row of a changing side.
  kChained = 1,
  /// A two-way row has matched; an ASOF row stands for versions that were dropped.
  kMarked = 2,
  /// A change passed the side's filters.
  kPassed = 4,
  /// A change can never match, for a NULL key.
  kNullKey = 8,
};

/// Where the rows of a key lie side by side, those bits say instead how many more follow, up to 15.
inline constexpr uint8_t kFollowing = 15;

struct RowField {
  Type type;
  uint32_t offset = 0;
  /// Counted from the first flag byte.
  uint32_t valid_bit = 0;
};

/// What a row holds beside its fields.
struct RowExtras {
  /// The next row of the key, or else the number of the key's group.
  bool link = false;
  /// The row before; for the first row of a key, its last.
  bool previous = false;
  /// The next row that is equal in every column.
  bool twin = false;
  /// When the key was last probed or changed.
  bool touched = false;
};

/// Where each part of a stored row lies. A NULL field is all zeros.
struct RowLayout {
  RowLayout() = default;
  RowLayout(const std::vector<Type>& types, RowExtras extras);

  std::vector<RowField> fields;
  uint32_t flags = 0;
  uint32_t flag_bytes = 0;
  uint32_t stride = 0;
  uint32_t link = 0;
  uint32_t previous = 0;
  uint32_t twin = 0;
  uint32_t touched = 0;
  /// The offsets of the fields that are StringSlots.
  std::vector<uint32_t> strings;

  bool is_valid(const char* row, const RowField& field) const {
    return ((row[flags + (field.valid_bit / 8)] >> (field.valid_bit % 8)) & 1) != 0;
  }
  void set_valid(char* row, const RowField& field) const {
    reinterpret_cast<uint8_t*>(row)[flags + (field.valid_bit / 8)] |= 1 << (field.valid_bit % 8);
  }
  /// Nothing for NULL. A string is borrowed. `origin` is that of the TableView.
  std::optional<Datum> datum_of(const char* row, size_t field, uintptr_t origin = 0) const;
  Value value_of(const char* row, size_t field, uintptr_t origin = 0) const;
};

template <typename T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename T>
void store(char* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// Reads a field of up to 64 bits as a number, without a branch on its type. The slack of the rows'
/// buffer covers what it reads past the last one.
class IntegerField {
 public:
  IntegerField() = default;
  explicit IntegerField(const RowField& field)
      : offset_(field.offset),
        bits_(~uint64_t{0} >> (64 - (8 * size_of(field.type.storage())))),
        sign_(field.type.is_unsigned() ? 0 : (bits_ / 2) + 1) {}

  /// With zeros before them.
  uint64_t bits_in(const char* row) const { return load<uint64_t>(row + offset_) & bits_; }
  int64_t in(const char* row) const { return static_cast<int64_t>((bits_in(row) ^ sign_) - sign_); }

 private:
  size_t offset_ = 0;
  uint64_t bits_ = 0;
  uint64_t sign_ = 0;
};

/// Whether values of the type order as signed integers of 32 or 64 bits.
inline bool is_signed_word(const Type& type) {
  return !type.is_unsigned() &&
         (type.storage() == Storage::Int32 || type.storage() == Storage::Int64);
}

/// The string in a slot. At least 16 bytes from its start can be read.
inline std::string_view string_in(const char* slot, uintptr_t origin = 0) {
  const auto size = load<uint32_t>(slot);
  const auto outside = origin + load<uintptr_t>(slot + offsetof(StringSlot, pointer));
  const auto inside = reinterpret_cast<uintptr_t>(slot + offsetof(StringSlot, first_inline_bytes));
  // Arithmetic, because a branch on the size would be mispredicted.
  const uintptr_t is_long = -static_cast<uintptr_t>(size > StringSlot::kInlineBytes);
  return {reinterpret_cast<const char*>(inside ^ ((inside ^ outside) & is_long)), size};
}

}  // namespace tenon::runtime
