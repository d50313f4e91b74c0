#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "common/column.h"
#include "connectors/formats/text/plain_reader.h"

/// Columns are converted a block of rows at a time, while their text is in the first-level cache.
namespace tenon::io {

inline constexpr size_t kBlockRows = 256;

/// The offsets of the bytes just before and just after each field of one row.
struct FieldRow {
  const uint32_t* separators = nullptr;

  std::string_view field(const char* text, size_t index) const {
    const uint32_t begin = separators[index] + 1;
    return {text + begin, separators[index + 1] - begin};
  }
};

/// One field of at most kBlockRows rows.
struct FieldBlock {
  /// The vector code reads this many bytes before the end of each field.
  static constexpr size_t kLookBehind = 24;

  const char* text;
  std::span<const FieldRow> rows;
  size_t field;
  /// Whether every field lies in the text, and at least kLookBehind bytes into it.
  bool roomy;

  std::string_view operator[](size_t row) const { return rows[row].field(text, field); }
};

/// One bit for each row of a block.
using RowBits = std::array<uint64_t, kBlockRows / 64>;

/// These read what their namesakes in plain_values.h read, or most of it, on the widest vectors
/// that the CPU has. They return the rows that they left unread, and may write Buffer::kSlack bytes
/// past the last value.
RowBits read_integers(const FieldBlock& block, int64_t* values);
RowBits read_doubles(const FieldBlock& block, char mark, double* values);

/// Adds `values`, whose sizes add up to `bytes`, and each of which is followed by slack.
void append_texts(std::span<const std::string_view> values, size_t bytes, ColumnBuilder& out);

/// Reads a block by vectors if `Reader` has a counterpart for that, and returns the rows left.
template <typename Reader>
RowBits read_by_vectors(const FieldBlock& block, const Reader& reader,
                        typename Reader::Value* values) {
  using Value = Reader::Value;
  constexpr size_t kFewestRows = 8;
  RowBits left;
  left.fill(UINT64_MAX);
  if (!block.roomy || block.rows.size() < kFewestRows) {
    return left;
  }
  if constexpr (std::is_same_v<Value, double>) {
    left = read_doubles(block, reader.mark, values);
    for (size_t row = 0; reader.is_guessed && row < block.rows.size(); ++row) {
      if (block[row].size() > Reader::kSafeDigits) [[unlikely]] {
        left[row / 64] |= uint64_t{1} << (row % 64);
      }
    }
  } else if constexpr (std::is_same_v<Reader, plain::IntegerReader<int64_t>>) {
    left = read_integers(block, values);
  } else if constexpr (std::is_same_v<Reader, plain::IntegerReader<Value>>) {
    std::array<int64_t, kBlockRows + (Buffer::kSlack / sizeof(int64_t))> wide;
    left = read_integers(block, wide.data());
    for (size_t row = 0; row < block.rows.size(); ++row) {
      values[row] = static_cast<Value>(wide[row]);
      if (!std::in_range<Value>(wide[row])) [[unlikely]] {
        left[row / 64] |= uint64_t{1} << (row % 64);
      }
    }
  }
  return left;
}

/// Calls `visit` with each row of `bits` that is below `size`, in order.
template <typename Visit>
void for_each_row(const RowBits& bits, size_t size, const Visit& visit) {
  for (size_t word = 0; word < bits.size(); ++word) {
    for (uint64_t rest = bits[word]; rest != 0; rest &= rest - 1) {
      const size_t row = (word * 64) + std::countr_zero(rest);
      if (row >= size) {
        return;
      }
      visit(row);
    }
  }
}

}  // namespace tenon::io
