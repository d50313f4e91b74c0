#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Readers for the commonest spelling of each type, inlined into the loops over columns. Each
/// returns false for any other text, which then goes to FieldParser. They load whole words, so
/// eight bytes past the text must be readable.
namespace tenon::io::plain {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kEachByte = 0x0101010101010101;

inline constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

inline uint64_t load_word(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

/// The value of the first `count` (1 to 8) characters of `word`. Makes `bad` nonzero unless all
/// are digits.
[[gnu::always_inline]] inline uint64_t word_value(uint64_t word, size_t count, uint64_t& bad) {
  uint64_t digits = (word ^ (kEachByte * '0')) << (64 - (8 * count));
  bad |= ((digits + (kEachByte * 0x76)) | digits) & (kEachByte * 0x80);
  digits = ((digits * 2561) >> 8) & 0x00ff00ff00ff00ff;
  digits = ((digits * 6553601) >> 16) & 0x0000ffff0000ffff;
  return (digits * 42949672960001) >> 32;
}

/// The value of 1 to 19 digits.
[[gnu::always_inline]] inline uint64_t digits_value(const char* text, size_t count, uint64_t& bad) {
  if (count <= 8) {
    return word_value(load_word(text), count, bad);
  }
  const uint64_t low = word_value(load_word(text + count - 8), 8, bad);
  if (count <= 16) {
    return (word_value(load_word(text), count - 8, bad) * kPowersOfTen[8]) + low;
  }
  const uint64_t middle = word_value(load_word(text + count - 16), 8, bad);
  const uint64_t high = word_value(load_word(text), count - 16, bad);
  return (high * kPowersOfTen[16]) + (middle * kPowersOfTen[8]) + low;
}

/// `-12`, without leading zeros.
[[gnu::always_inline]] inline bool read_integer(std::string_view text, int64_t& value) {
  const char* digits = text.data();
  const uint64_t negative = *digits == '-' ? 1 : 0;
  digits += negative;
  const size_t count = text.size() - negative;
  if (count - 1 >= 19) {
    return false;
  }
  uint64_t bad = static_cast<uint64_t>(*digits == '0') & static_cast<uint64_t>(count > 1);
  const uint64_t magnitude = digits_value(digits, count, bad);
  value = static_cast<int64_t>((magnitude ^ -negative) + negative);
  return (bad | (magnitude >> 63)) == 0;
}

/// A number as its digits and the count of those after the mark.
struct Scaled {
  uint64_t digits = 0;
  size_t scale = 0;
  bool negative = false;
};

/// The index of the first `c` in `word`, or 8.
inline size_t find_in_word(uint64_t word, char c) {
  const uint64_t same = word ^ (kEachByte * static_cast<uint8_t>(c));
  return std::countr_zero((same - kEachByte) & ~same & (kEachByte * 0x80)) / 8;
}

/// `-12.5` or `12`, of at most 18 digits, without leading zeros.
[[gnu::always_inline]] inline bool read_scaled(std::string_view text, char mark, Scaled& number) {
  const char* digits = text.data();
  number.negative = *digits == '-';
  digits += number.negative ? 1 : 0;
  const size_t size = text.size() - (number.negative ? 1 : 0);
  if (size - 1 >= 18) {
    return false;
  }
  size_t whole = find_in_word(load_word(digits), mark);
  if (whole == 8 && size > 8) {
    whole += find_in_word(load_word(digits + 8), mark);
  }
  uint64_t bad = 0;
  if (whole >= size) {
    number.scale = 0;
    number.digits = digits_value(digits, size, bad);
    return bad == 0 && (*digits != '0' || size == 1);
  }
  number.scale = size - whole - 1;
  if (whole == 0 || number.scale == 0 || digits[whole] != mark) {
    return false;
  }
  bad = static_cast<uint64_t>(*digits == '0') & static_cast<uint64_t>(whole > 1);
  number.digits = (digits_value(digits, whole, bad) * kPowersOfTen[number.scale]) +
                  digits_value(digits + whole + 1, number.scale, bad);
  return bad == 0;
}

/// Any other number with a mark or an exponent, correctly rounded.
bool read_any_double(std::string_view text, char mark, double& value);

inline bool read_double(std::string_view text, char mark, double& value) {
  Scaled number;
  if (!read_scaled(text, mark, number) || number.digits > uint64_t{1} << 53) {
    return read_any_double(text, mark, value);
  }
  // Both operands are exact, so the one division rounds correctly.
  const double magnitude = static_cast<double>(static_cast<int64_t>(number.digits)) /
                           static_cast<double>(static_cast<int64_t>(kPowersOfTen[number.scale]));
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) |
                                (static_cast<uint64_t>(number.negative) << 63));
  return true;
}

inline bool read_float(std::string_view text, char mark, float& value) {
  Scaled number;
  if (!read_scaled(text, mark, number) || number.digits > uint64_t{1} << 24 || number.scale > 10) {
    return false;
  }
  value = static_cast<float>(number.digits) / static_cast<float>(kPowersOfTen[number.scale]);
  value = number.negative ? -value : value;
  return true;
}

/// A DECIMAL that needs no rounding.
template <typename T>
bool read_decimal(std::string_view text, char mark, size_t width, size_t scale, T& value) {
  Scaled number;
  if (!read_scaled(text, mark, number) || number.scale > scale || scale - number.scale > 18) {
    return false;
  }
  const size_t zeros = scale - number.scale;
  if (number.digits >= kPowersOfTen[std::min<size_t>(width - zeros, 18)]) {
    return false;
  }
  value = static_cast<T>(number.digits) * static_cast<T>(kPowersOfTen[zeros]);
  value = number.negative ? -value : value;
  return true;
}

inline bool read_boolean(std::string_view text, uint8_t& value) {
  value = text == "true" ? 1 : 0;
  return value == 1 || text == "false";
}

}  // namespace tenon::io::plain
