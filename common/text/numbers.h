#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "common/value.h"

/// Numbers to and from text, by type. Each `format_` function writes at `out`, which has room for
/// kLongestFixedText, and returns the end.
namespace tenon {

inline constexpr int kWidestDecimal = 38;

inline constexpr std::array<Int128, kWidestDecimal + 1> kPowersOfTen = [] {
  std::array<Int128, kWidestDecimal + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

inline bool fits_digits(Int128 value, int digits) {
  return -kPowersOfTen[digits] < value && value < kPowersOfTen[digits];
}

/// Every spelling: spaces, `+`, `_`, `0x`, `0b`, and a fraction or an exponent, which is rounded.
std::optional<Int128> parse_wide_integer(std::string_view text, bool is_signed);

/// `T` is an integer of at most 64 bits.
template <std::integral T>
std::optional<T> parse_integer(std::string_view text) {
  constexpr size_t kDigitsThatCannotOverflow = 18;
  const size_t first = std::is_signed_v<T> && text.starts_with('-') ? 1 : 0;
  bool plain = text.size() > first && text.size() - first <= kDigitsThatCannotOverflow;
  int64_t magnitude = 0;
  for (size_t i = first; plain && i < text.size(); ++i) {
    const auto digit = static_cast<uint8_t>(text[i] - '0');
    plain = digit < 10;
    magnitude = (magnitude * 10) + digit;
  }
  const std::optional<Int128> value = plain ? std::optional<Int128>(first ? -magnitude : magnitude)
                                            : parse_wide_integer(text, std::is_signed_v<T>);
  if (!value || *value < std::numeric_limits<T>::min() || *value > std::numeric_limits<T>::max()) {
    return std::nullopt;
  }
  return static_cast<T>(*value);
}

/// The unscaled value, rounded half away from zero.
std::optional<Int128> parse_decimal(std::string_view text, int width, int scale);
std::optional<double> parse_double(std::string_view text);
std::optional<float> parse_float(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);

char* format_signed(int64_t value, char* out);
char* format_unsigned(uint64_t value, char* out);
/// At least `digits` digits, with zeros in front.
char* format_padded(uint64_t value, int digits, char* out);
char* format_decimal(Int128 unscaled, int width, int scale, char* out);
/// The shortest text that reads back as the same value.
char* format_double(double value, char* out);
char* format_float(float value, char* out);
char* format_boolean(bool value, char* out);

}  // namespace tenon
