#include "connectors/formats/text/plain_values.h"

#include <fast_float/fast_float.h>

#include "connectors/bytes/byte_scan.h"

namespace tenon::io::plain {

bool read_any_double(std::string_view text, char mark, double& value) {
  std::string_view digits = text;
  eat(digits, "-");
  const auto* whole_end = std::ranges::find_if_not(digits, is_digit);
  if (whole_end == digits.begin() || whole_end == digits.end() ||
      (digits[0] == '0' && is_digit(digits[1]))) {
    return false;
  }
  const fast_float::parse_options options{fast_float::chars_format::general, mark};
  const auto result = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  return result.ec == std::errc{} && result.ptr == text.end();
}

}  // namespace tenon::io::plain
