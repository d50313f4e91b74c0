#include "connectors/formats/messages/binary_decimal.h"

#include <algorithm>

#include "common/text/numbers.h"

namespace tenon::io {

std::optional<Int128> unscaled_decimal(std::string_view bytes, int digits) {
  Int128 number = !bytes.empty() && static_cast<uint8_t>(bytes[0]) >= 0x80 ? -1 : 0;
  for (const char byte : bytes) {
    const Int128 shifted = (number << 8) | static_cast<uint8_t>(byte);
    if (shifted >> 8 != number) {
      return std::nullopt;
    }
    number = shifted;
  }
  return fits_digits(number, digits) ? std::optional(number) : std::nullopt;
}

std::string decimal_text(std::string_view bytes, int scale) {
  const bool negative = static_cast<uint8_t>(bytes[0]) >= 0x80;
  // The digits of the magnitude, lowest first.
  std::string digits;
  const auto multiply_and_add = [&](int factor, int carry) {
    for (size_t i = 0; i < digits.size() || carry > 0; ++i) {
      digits.resize(std::max(digits.size(), i + 1), '0');
      carry += (digits[i] - '0') * factor;
      digits[i] = static_cast<char>('0' + (carry % 10));
      carry /= 10;
    }
  };
  for (const char byte : bytes) {
    multiply_and_add(256, static_cast<uint8_t>(negative ? ~byte : byte));
  }
  multiply_and_add(1, negative ? 1 : 0);

  if (scale < 0 && !digits.empty()) {
    digits.insert(0, -scale, '0');
  }
  digits.resize(std::max<size_t>(digits.size(), std::max(scale, 0) + 1), '0');
  if (scale > 0) {
    digits.insert(scale, 1, '.');
  }
  digits += negative ? "-" : "";
  std::ranges::reverse(digits);
  return digits;
}

}  // namespace tenon::io
