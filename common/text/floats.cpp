// FLOAT and DOUBLE as text.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/compile.h>

#include "common/text/numbers.h"

namespace tenon {
namespace {

/// Smaller numbers, down to 0.0001, are written out in full.
constexpr double kFirstWithExponent = 1e16;

template <typename T>
[[gnu::nonnull, gnu::noinline, gnu::flatten]] char* format_shortest(T value, char* out) {
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

/// The shortest decimal that reads back as a positive value.
struct Shortest {
  /// The decimal, as the nearest double.
  double value = 0;
  /// The power of ten of its last digit.
  int place = 0;
  char last_digit = '0';

  template <typename T>
  explicit Shortest(T magnitude) {
    std::array<char, 32> buffer{};
    const char* end =
        std::to_chars(buffer.begin(), buffer.end(), magnitude, std::chars_format::scientific).ptr;
    const std::string_view text(buffer.data(), end);
    const size_t mark = text.find('e');
    value = *parse_double(text);
    place = *parse_integer<int>(text.substr(mark + 1)) - std::max(static_cast<int>(mark) - 2, 0);
    last_digit = text[mark - 1];
  }
};

/// DuckDB's algorithm cannot decide a FLOAT that lies midway between two shortest decimals, or
/// whose shortest decimal lies midway to the next FLOAT. It then writes the digits of the DOUBLE.
bool is_undecided(float magnitude, const Shortest& shortest) {
  const Shortest exact(double{magnitude});
  if (exact.place == shortest.place - 1 && exact.last_digit == '5') {
    return true;
  }
  return std::ranges::any_of(
      std::array{0.0F, std::numeric_limits<float>::max()}, [&](float toward) {
        const Shortest edge((double{magnitude} + std::nextafter(magnitude, toward)) / 2);
        return edge.place > shortest.place || edge.value == shortest.value;
      });
}

char* mark_whole_number(double value, char* end) {
  const bool whole = std::abs(value) < kFirstWithExponent &&
                     value == static_cast<double>(static_cast<int64_t>(value));
  return whole ? std::copy_n(".0", 2, end) : end;
}

}  // namespace

char* format_double(double value, char* out) {
  return mark_whole_number(value, format_shortest(value, out));
}

char* format_float(float value, char* out) {
  // Only a number with a short exact decimal can be undecided, and such a one has few bits after
  // the point. This also takes the large numbers to which fmt would give an exponent.
  constexpr double kFinestFraction = 0x1p14;
  constexpr float kSurelyExact = 1e7;
  const float magnitude = std::abs(value);
  const double scaled = magnitude * kFinestFraction;
  const bool small_integer = magnitude < kSurelyExact && magnitude == std::floor(magnitude);
  if (small_integer || !std::isfinite(value) || scaled != std::floor(scaled)) {
    return mark_whole_number(value, format_shortest(value, out));
  }
  const Shortest shortest(magnitude);
  return format_double(
      is_undecided(magnitude, shortest) ? value : std::copysign(shortest.value, value), out);
}

}  // namespace tenon
