#pragma once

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

/// `nan`, `-inf`, `Infinity`.
bool is_non_finite(std::string_view text);

}  // namespace tenon::io
