#include "functions/formatting/field.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "common/text/convert.h"
#include "common/text/exact.h"
#include "common/text/scanner.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

struct Shown {
  /// The sign, and the like of `0x`.
  std::string prefix;
  std::string body;
  bool is_number = true;
};

bool has_letter(const FormatField& field, std::string_view letters) {
  return field.letter == 0 || letters.contains(field.letter);
}

bool shows_as_text(const FormatField& field, const Type& type) {
  return type.id == TypeId::Varchar || (type.id == TypeId::Boolean && has_letter(field, "s"));
}

std::string sign_of(const FormatField& field, bool is_negative) {
  return is_negative ? "-" : field.sign == '-' || field.sign == 0 ? "" : std::string(1, field.sign);
}

void set_off_thousands(char separator, std::string& number) {
  size_t end = std::ranges::find_if_not(number, is_digit) - number.begin();
  while (separator != 0 && end > 3) {
    number.insert(end -= 3, 1, separator);
  }
}

Shown show_integer(const FormatField& field, Int128 value, size_t bytes) {
  const char letter = to_lower_ascii(field.letter);
  const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
  // printf shows the bits of a negative number in these forms.
  const bool is_negative = value < 0 && !(field.is_printf && (base != 10 || letter == 'u'));
  UInt128 rest = is_negative ? -static_cast<UInt128>(value) : value;
  rest = bytes <= sizeof(uint64_t) ? static_cast<uint64_t>(rest) : rest;
  Shown shown{sign_of(field, is_negative)};
  for (; rest > 0 || shown.body.size() < std::max<size_t>(field.precision.value_or(1), 1);
       rest /= base) {
    shown.body += (field.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
  }
  std::ranges::reverse(shown.body);
  if (field.is_alternate && base != 10 && (value != 0 || (base != 8 && !field.is_printf))) {
    shown.prefix += base == 8 ? "0" : std::string{'0', field.letter};
  }
  set_off_thousands(base == 10 ? field.separator : 0, shown.body);
  return shown;
}

std::string printed(const std::string& directive, int precision, double value) {
  std::string text(std::snprintf(nullptr, 0, directive.c_str(), precision, value), '\0');
  std::snprintf(text.data(), text.size() + 1, directive.c_str(), precision, value);
  // The host's locale may have another mark.
  std::ranges::replace(text, ',', '.');
  return text;
}

Shown show_double(const FormatField& field, double value) {
  constexpr size_t kUsualPrecision = 6;
  Shown shown{sign_of(field, std::signbit(value))};
  if (field.letter == 0) {
    shown.body = format_value(TypeId::Double, Datum::of(std::abs(value)));
  } else {
    shown.body =
        printed(std::string(field.is_alternate ? "%#.*" : "%.*") + field.letter,
                static_cast<int>(field.precision.value_or(kUsualPrecision)), std::abs(value));
  }
  set_off_thousands(field.separator, shown.body);
  shown.is_number = std::isfinite(value);
  return shown;
}

Shown show(const FormatField& field, const Type& type, Datum value) {
  if (shows_as_text(field, type)) {
    const std::string text = format_value(type, value);
    return {"", std::string(utf8::prefix(text, field.precision.value_or(text.size()))), false};
  }
  if (type.id == TypeId::Double) {
    return show_double(field, value.as<double>());
  }
  if (field.letter == 'c') {
    Arena arena;
    const auto code = static_cast<int32_t>(exact_value(type, value));
    return {"", std::string(utf8::encode(code, arena)), false};
  }
  return show_integer(field, exact_value(type, value), size_of(type.storage()));
}

}  // namespace

bool can_show(const FormatField& field, const Type& type) {
  if (shows_as_text(field, type)) {
    const bool is_for_numbers = field.align == '=' || field.sign != 0 || field.is_alternate;
    return has_letter(field, "s") && (field.is_printf || !is_for_numbers);
  }
  if (type.id == TypeId::Double) {
    return has_letter(field, "eEfFgG");
  }
  const bool takes_sign = !type.is_unsigned() && type.id != TypeId::HugeInt;
  return field.is_printf
             ? has_letter(field, "diuxXobc")
             : has_letter(field, "dxXobB") && !field.precision && (field.sign == 0 || takes_sign);
}

bool is_erratic(const FormatField& field, const Type& type) {
  const char letter = to_lower_ascii(field.letter);
  return type.id == TypeId::Double &&
         ((letter == 0 && field.precision) || (letter == 'g' && field.precision == 0) ||
          (field.is_alternate && letter != 'f'));
}

void append_field(const FormatField& field, const Type& type, Datum value, std::string& out) {
  const auto [prefix, body, is_number] = show(field, type, value);
  const size_t length = prefix.size() + utf8::length(body);
  const size_t missing = field.width - std::min(field.width, length);
  const bool has_zeros = field.pads_numbers && !shows_as_text(field, type) && field.letter != 'c';
  const char usual = is_number || field.is_printf ? '>' : '<';
  const char asked = has_zeros ? '=' : field.align != 0 ? field.align : usual;
  const char align = asked == '=' && !is_number ? '<' : asked;
  const size_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;
  const auto pad = [&](size_t count) {
    for (; count > 0; --count) {
      out += has_zeros ? "0" : field.fill;
    }
  };
  out += align == '=' ? prefix : "";
  pad(before);
  out.append(align == '=' ? "" : prefix).append(body);
  pad(missing - before);
}

}  // namespace tenon::functions
