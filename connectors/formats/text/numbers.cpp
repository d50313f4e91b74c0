#include "connectors/formats/text/numbers.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

constexpr std::string_view kMinusSign = "\u2212";

size_t move_digits(std::string_view& text, std::string& out) {
  const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

void read_sign(std::string_view& text, Number& number) {
  if (eat(text, "-") || eat(text, kMinusSign)) {
    number.text = "-";
  } else if (eat(text, "+")) {
    number.doubtful = true;
  } else if (text.ends_with('-') || (text.ends_with(')') && eat(text, "("))) {
    text.remove_suffix(1);
    number.text = "-";
    number.doubtful = true;
  }
}

std::string_view group_separator(std::string_view text, char mark) {
  const std::string_view other = mark == '.' ? "," : ".";
  for (const std::string_view separator : std::initializer_list<std::string_view>{
           other, " ", "'", "\u2019", "\u00a0", "\u202f", "\u2009"}) {
    if (text.starts_with(separator)) {
      return separator;
    }
  }
  return {};
}

/// Reads `,234,567`, or India's `,23,45,678`.
bool read_groups(std::string_view& text, std::string_view separator, std::string& out) {
  size_t size = 0;
  bool had_three = false;
  while (eat(text, separator)) {
    size = move_digits(text, out);
    if (size != 3 && (size != 2 || had_three || separator != ",")) {
      return false;
    }
    had_three = size == 3;
  }
  return size == 3;
}

bool read_exponent(std::string_view& text, Number& number) {
  if (!eat(text, "e") && !eat(text, "E")) {
    return true;
  }
  number.integral = false;
  number.text += !eat(text, "+") && eat(text, "-") ? "e-" : "e";
  return move_digits(text, number.text) > 0;
}

bool fits_bigint(std::string_view text) {
  int64_t value = 0;
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc{};
}

}  // namespace

std::optional<Number> read_number(std::string_view text, char mark) {
  Number number;
  read_sign(text, number);
  const bool starts_with_zero = text.starts_with('0');
  size_t digits = move_digits(text, number.text);
  number.doubtful |= starts_with_zero && digits > 1;
  const std::string_view separator = digits > 0 ? group_separator(text, mark) : "";
  if (!separator.empty() &&
      (digits > 3 || starts_with_zero || !read_groups(text, separator, number.text))) {
    return std::nullopt;
  }
  if (eat(text, {&mark, 1})) {
    number.integral = false;
    number.text += '.';
    const size_t decimals = move_digits(text, number.text);
    if (mark == ',' && (digits == 0 || decimals == 0)) {
      return std::nullopt;
    }
    digits += decimals;
  }
  if (digits == 0 || !read_exponent(text, number) || !text.empty()) {
    return std::nullopt;
  }
  number.doubtful |= number.integral && (separator == " " || !fits_bigint(number.text));
  return number;
}

bool is_whole(const Number& number) {
  std::string_view mantissa = number.text;
  int exponent = 0;
  if (const size_t at = mantissa.find('e'); at != std::string_view::npos) {
    if (std::from_chars(mantissa.begin() + at + 1, mantissa.end(), exponent).ec != std::errc{}) {
      return false;
    }
    mantissa = mantissa.substr(0, at);
  }
  const size_t last = mantissa.find_last_of("123456789");
  if (last == std::string_view::npos) {
    return true;
  }
  const size_t point = std::min(mantissa.find('.'), mantissa.size());
  const auto decimals = static_cast<int64_t>(last - point) + (last < point ? 1 : 0);
  return decimals <= exponent;
}

size_t significant_digits(const Number& number) {
  const std::string_view mantissa = std::string_view(number.text).substr(0, number.text.find('e'));
  const size_t first = mantissa.find_first_of("123456789");
  if (first == std::string_view::npos) {
    return 0;
  }
  const size_t last = mantissa.find_last_of("123456789");
  return std::ranges::count_if(mantissa.substr(first, last + 1 - first), is_digit);
}

bool is_non_finite(std::string_view text) {
  eat(text, "-");
  return same_name(text, "nan") || same_name(text, "inf") || same_name(text, "infinity");
}

}  // namespace tenon::io
