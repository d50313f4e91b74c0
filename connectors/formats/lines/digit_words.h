#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/column.h"
#include "connectors/formats/lines/digits.h"

/// The digits of a whole column of short numbers, found in vector loops. Each word is what
/// `spread_digits` gives, with marks in its last byte.
namespace tenon::io {

inline constexpr uint64_t kNegativeWord = uint64_t{1} << 62;
/// The number is not short, and the word says nothing.
inline constexpr uint64_t kLongWord = uint64_t{1} << 63;

/// Of INTEGER or BIGINT.
std::vector<uint64_t> integer_words(const Column& column, size_t rows);
/// Of DOUBLE, as whole hundredths.
std::vector<uint64_t> hundredth_words(const Column& column, size_t rows);

/// Writes the sign of a word that is not long, and leaves its digits.
inline char* take_sign(uint64_t& word, char* out) {
  *out = '-';
  out += word / kNegativeWord;
  word &= ~kNegativeWord;
  return out;
}

}  // namespace tenon::io
