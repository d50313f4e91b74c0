#include "common/text/opaque.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include <fmt/format.h>

#include "common/text/calendar.h"
#include "common/text/convert.h"

namespace tenon {
namespace {

/// A little-endian two's complement number of up to eight bytes.
int64_t integer_of(std::string_view bytes) {
  int64_t value = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof value), reinterpret_cast<char*>(&value));
  return value;
}

/// `HH:MM:SS.fraction`, for a count of seconds, or of milli-, micro- or nanoseconds.
std::string format_clock(int64_t count, char unit) {
  const size_t digits = 3 * std::min<size_t>(std::string_view("smun").find(unit), 3);
  uint64_t per_second = 1;
  for (size_t i = 0; i < digits; ++i) {
    per_second *= 10;
  }
  const uint64_t magnitude = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
  const uint64_t seconds = magnitude / per_second;
  std::string text = fmt::format("{}{:02}:{:02}:{:02}", count < 0 ? "-" : "", seconds / 3600,
                                 seconds / 60 % 60, seconds % 60);
  if (magnitude % per_second != 0) {
    text += fmt::format(".{:0{}}", magnitude % per_second, digits);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

/// The digits of an unsigned little-endian number of any length, lowest first.
std::string reversed_digits(std::string number) {
  std::string digits;
  while (number.find_first_not_of('\0') != std::string::npos) {
    unsigned rest = 0;
    for (auto byte = number.rbegin(); byte != number.rend(); ++byte) {
      rest = (rest << 8) | static_cast<uint8_t>(*byte);
      *byte = static_cast<char>(rest / 10);
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  return digits;
}

/// `format` is `d:PRECISION,SCALE[,BITS]`.
std::string format_decimal(std::string_view format, std::string_view bytes) {
  int16_t scale = 0;
  format.remove_prefix(format.find(',') + 1);
  std::from_chars(format.begin(), format.end(), scale);

  std::string magnitude(bytes.substr(0, 32));
  const bool negative = !magnitude.empty() && static_cast<int8_t>(magnitude.back()) < 0;
  if (negative) {
    unsigned carry = 1;
    for (char& byte : magnitude) {
      carry += static_cast<uint8_t>(~byte);
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
  }
  std::string text = reversed_digits(std::move(magnitude));
  if (scale < 0 && !text.empty()) {
    text.insert(0, -scale, '0');
  }
  text.resize(std::max<size_t>(text.size(), std::max<int>(scale, 0) + 1), '0');
  if (scale > 0) {
    text.insert(scale, 1, '.');
  }
  if (negative) {
    text += '-';
  }
  std::ranges::reverse(text);
  return text;
}

}  // namespace

int64_t micros_of_arrow_time(std::string_view format, std::string_view bytes) {
  const int64_t count = integer_of(bytes);
  const char unit = format.back();
  const int64_t micros = unit == 'n' ? count / 1000
                                     : count * (unit == 's'   ? kMicrosPerSecond
                                                : unit == 'm' ? kMicrosPerMilli
                                                              : 1);
  return std::clamp<int64_t>(micros, 0, kMicrosPerDay);
}

float half_to_float(std::string_view bytes) {
  const auto bits = static_cast<uint16_t>(integer_of(bytes));
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude = 0;
  if (exponent == 31) {
    using Limits = std::numeric_limits<float>;
    magnitude = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  } else {
    const int significand = exponent == 0 ? fraction : fraction + 1024;
    magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
  }
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

std::string format_opaque(std::string_view format, std::string_view bytes) {
  if (format.size() == 3 && (format.starts_with("tt") || format.starts_with("tD"))) {
    return format_clock(integer_of(bytes), format[2]);
  }
  if (format == "e") {
    return format_value(TypeId::Float, Datum::of(half_to_float(bytes)));
  }
  if (format.starts_with("d:")) {
    return format_decimal(format, bytes);
  }
  return format_value(TypeId::Blob, Datum::of_bytes(bytes));
}

}  // namespace tenon
