#include "common/text/numbers.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <string>

#include <fast_float/fast_float.h>

#include "common/names.h"
#include "common/text/scanner.h"

namespace tenon {
namespace {

constexpr UInt128 kLargestMagnitude = UInt128{1} << 127;
constexpr int kLongestInteger = 20;

/// A number in positional notation. Both runs of digits may hold underscores.
struct Numeral {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int exponent = 0;
};

/// Digits, with single underscores between them.
std::string_view take_digits(Scanner& in) {
  size_t count = 0;
  while (is_digit(in.peek(count))) {
    count += in.peek(count + 1) == '_' && is_digit(in.peek(count + 2)) ? 2 : 1;
  }
  const std::string_view digits = in.rest().substr(0, count);
  in.skip(count);
  return digits;
}

bool take_sign(Scanner& in) {
  return !in.take('+') && in.take('-');
}

std::optional<int> take_exponent(Scanner& in) {
  const bool negative = take_sign(in);
  const std::string_view digits = take_digits(in);
  int exponent = 0;
  for (const char c : digits) {
    exponent = c == '_' ? exponent : (exponent * 10) + (c - '0');
    if (exponent > std::numeric_limits<int16_t>::max()) {
      return std::nullopt;
    }
  }
  if (digits.empty() && !is_space(in.peek())) {
    return std::nullopt;
  }
  in.take('.');
  return negative ? -exponent : exponent;
}

std::optional<Numeral> scan_numeral(std::string_view text) {
  Scanner in(text);
  in.skip_spaces();
  Numeral numeral;
  numeral.negative = take_sign(in);
  // DuckDB reads a sign that only spaces follow as zero.
  const bool blank = is_space(in.peek());
  numeral.whole = take_digits(in);
  if (in.take('.')) {
    numeral.fraction = take_digits(in);
  }
  if (numeral.whole.empty() && numeral.fraction.empty() && !blank) {
    return std::nullopt;
  }
  if (in.take_word("e")) {
    const std::optional<int> exponent = take_exponent(in);
    if (!exponent) {
      return std::nullopt;
    }
    numeral.exponent = *exponent;
  }
  return in.only_spaces_left() ? std::optional(numeral) : std::nullopt;
}

bool append_digit(UInt128& magnitude, unsigned base, unsigned digit) {
  return !__builtin_mul_overflow(magnitude, base, &magnitude) &&
         !__builtin_add_overflow(magnitude, digit, &magnitude) && magnitude <= kLargestMagnitude;
}

std::optional<Int128> with_sign(UInt128 magnitude, bool negative) {
  if (magnitude > kLargestMagnitude - (negative ? 0 : 1)) {
    return std::nullopt;
  }
  return static_cast<Int128>(negative ? -magnitude : magnitude);
}

/// The numeral times 10^scale, rounded half away from zero.
std::optional<Int128> scaled_value(const Numeral& numeral, int scale) {
  int64_t places = std::ranges::count_if(numeral.whole, is_digit) + numeral.exponent + scale;
  UInt128 magnitude = 0;
  for (const std::string_view run : {numeral.whole, numeral.fraction}) {
    for (const char c : run) {
      if (c == '_') {
        continue;
      }
      if (places <= 0) {
        return with_sign(magnitude + (places == 0 && c >= '5' ? 1 : 0), numeral.negative);
      }
      if (!append_digit(magnitude, 10, c - '0')) {
        return std::nullopt;
      }
      --places;
    }
  }
  for (; places > 0 && magnitude != 0; --places) {
    if (!append_digit(magnitude, 10, 0)) {
      return std::nullopt;
    }
  }
  return with_sign(magnitude, numeral.negative);
}

std::optional<Int128> parse_in_base(Scanner in, int base) {
  UInt128 magnitude = 0;
  do {
    const int digit = hex_digit_value(in.peek());
    if (digit < 0 || digit >= base || !append_digit(magnitude, base, digit)) {
      return std::nullopt;
    }
    in.skip();
  } while (in.take('_') || !in.done());
  return with_sign(magnitude, false);
}

/// `-123.45`, short enough for 64 bits and with nothing to round.
std::optional<Int128> parse_plain_decimal(std::string_view text, int scale) {
  constexpr size_t kLongestPlain = 18;
  if (text.size() > kLongestPlain || scale > static_cast<int>(kLongestPlain)) {
    return std::nullopt;
  }
  Scanner in(text);
  const bool negative = in.take('-');
  int64_t magnitude = 0;
  const auto read_digits = [&] {
    int count = 0;
    for (; is_digit(in.peek()); in.skip(), ++count) {
      magnitude = (magnitude * 10) + (in.peek() - '0');
    }
    return count;
  };
  const int whole = read_digits();
  const int fraction = in.take('.') ? read_digits() : 0;
  if (whole == 0 || fraction > scale || !in.done()) {
    return std::nullopt;
  }
  return (negative ? -magnitude : magnitude) * kPowersOfTen[scale - fraction];
}

/// Too large a number is an infinity, and too small a one is zero.
template <typename T>
std::optional<T> parse_plain_floating(std::string_view text) {
  T value = 0;
  const char* end = std::to_address(text.end());
  const auto result = fast_float::from_chars(std::to_address(text.begin()), end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    return std::nullopt;
  }
  return value;
}

/// Drops the spaces around a number, its `+`, and each underscore between digits.
std::string plain_spelling(std::string_view text) {
  Scanner in(text);
  in.skip_spaces();
  in.take('+');
  std::string plain;
  for (char previous = '\0'; !in.done(); previous = in.peek(), in.skip()) {
    if (in.peek() != '_' || !is_digit(previous) || !is_digit(in.peek(1))) {
      plain += in.peek();
    }
  }
  while (!plain.empty() && is_space(plain.back())) {
    plain.pop_back();
  }
  return plain;
}

template <typename T>
std::optional<T> parse_floating(std::string_view text) {
  const std::optional<T> value = parse_plain_floating<T>(text);
  return value ? value : parse_plain_floating<T>(plain_spelling(text));
}

char* format_magnitude(UInt128 value, int digits, char* out) {
  if (value <= std::numeric_limits<uint64_t>::max()) {
    return format_padded(static_cast<uint64_t>(value), digits, out);
  }
  constexpr int kLowDigits = 19;
  constexpr auto kSplit = static_cast<UInt128>(kPowersOfTen[kLowDigits]);
  out = format_padded(static_cast<uint64_t>(value / kSplit), digits - kLowDigits, out);
  return format_padded(static_cast<uint64_t>(value % kSplit), kLowDigits, out);
}

}  // namespace

std::optional<Int128> parse_wide_integer(std::string_view text, bool is_signed) {
  Scanner in(text);
  in.skip_spaces();
  if (in.take_word("0x")) {
    return parse_in_base(in, 16);
  }
  if (in.take_word("0b")) {
    return parse_in_base(in, 2);
  }
  if (!is_signed && in.peek() == '-' && in.rest().find_first_not_of('0', 1) != std::string::npos) {
    return std::nullopt;
  }
  const std::optional<Numeral> numeral = scan_numeral(text);
  return numeral ? scaled_value(*numeral, 0) : std::nullopt;
}

std::optional<Int128> parse_decimal(std::string_view text, int width, int scale) {
  std::optional<Int128> value = parse_plain_decimal(text, scale);
  if (!value) {
    const std::optional<Numeral> numeral = scan_numeral(text);
    value = numeral ? scaled_value(*numeral, scale) : std::nullopt;
  }
  if (!value || !fits_digits(*value, width)) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> parse_double(std::string_view text) {
  return parse_floating<double>(text);
}

std::optional<float> parse_float(std::string_view text) {
  return parse_floating<float>(text);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (text.empty()) {
    return std::nullopt;
  }
  const auto spells = [&](std::string_view word) {
    return text.size() == 1 || text == word || same_name(text, word);
  };
  switch (to_lower_ascii(text[0])) {
    case 't':
      return spells("true") ? std::optional(true) : std::nullopt;
    case 'f':
      return spells("false") ? std::optional(false) : std::nullopt;
    case 'y':
      return spells("yes") ? std::optional(true) : std::nullopt;
    case 'n':
      return spells("no") ? std::optional(false) : std::nullopt;
    case '0':
    case '1':
      return text.size() == 1 ? std::optional(text[0] == '1') : std::nullopt;
    default:
      return std::nullopt;
  }
}

char* format_signed(int64_t value, char* out) {
  return std::to_chars(out, out + kLongestInteger, value).ptr;
}

char* format_unsigned(uint64_t value, char* out) {
  return std::to_chars(out, out + kLongestInteger, value).ptr;
}

char* format_padded(uint64_t value, int digits, char* out) {
  for (; digits > 1 && value < kPowersOfTen[digits - 1]; --digits) {
    *out++ = '0';
  }
  return format_unsigned(value, out);
}

char* format_decimal(Int128 unscaled, int width, int scale, char* out) {
  auto magnitude = static_cast<UInt128>(unscaled);
  if (unscaled < 0) {
    *out++ = '-';
    magnitude = -magnitude;
  }
  // A type with no place before the point has no zero there: .50
  char* end = format_magnitude(magnitude, width > scale ? scale + 1 : scale, out);
  if (scale == 0) {
    return end;
  }
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

char* format_boolean(bool value, char* out) {
  return value ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
}

}  // namespace tenon
