#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenon::io {

/// A number as people write it, spelled again as SQL reads it.
struct Number {
  /// `-1234.5e3`.
  std::string text;
  /// It has neither a decimal mark nor an exponent.
  bool integral = true;
  /// It may well be a code or a telephone number: `01001`, `+49`, `555 123 456`, `(12)`, or too
  /// long for BIGINT. Inference keeps such text as it is.
  bool doubtful = false;
};

/// Reads `text` with `mark` ('.' or ',') as the decimal mark. The other may group thousands, as may
/// a space or an apostrophe.
std::optional<Number> read_number(std::string_view text, char mark);

/// Whether the number has no fraction, however it is written: `12.0`, `1.5e3`.
bool is_whole(const Number& number);

/// No DOUBLE needs more to be told from its neighbours.
inline constexpr size_t kDigitsOfDouble = 17;

/// From the first digit that is not 0 to the last.
size_t significant_digits(const Number& number);

/// Whether a DOUBLE tells `value` from the integers beside it.
constexpr bool is_exact_as_double(int64_t value) {
  constexpr int64_t kMost = int64_t{1} << 53;
  return value >= -kMost && value <= kMost;
}

/// `nan`, `-inf`, `Infinity`.
bool is_non_finite(std::string_view text);

}  // namespace tenon::io
