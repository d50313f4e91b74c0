#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tenon {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr char to_lower_ascii(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr bool is_letter(char c) {
  return to_lower_ascii(c) >= 'a' && to_lower_ascii(c) <= 'z';
}
/// -1 if `c` is no hexadecimal digit.
constexpr int hex_digit_value(char c) {
  if (is_digit(c)) {
    return c - '0';
  }
  const char lower = to_lower_ascii(c);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

struct DigitRun {
  int value = 0;
  size_t count = 0;
};

/// A cursor over text. Each `take` moves on only if it finds what it looks for.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  /// NUL past the end.
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  void skip(size_t count = 1) { rest_.remove_prefix(count); }

  bool take(char c) {
    const bool found = rest_.starts_with(c);
    skip(found ? 1 : 0);
    return found;
  }

  /// Matches in any case.
  bool take_word(std::string_view word) {
    for (size_t i = 0; i < word.size(); ++i) {
      if (to_lower_ascii(peek(i)) != to_lower_ascii(word[i])) {
        return false;
      }
    }
    skip(word.size());
    return true;
  }

  template <typename Predicate>
  std::string_view take_while(Predicate wanted) {
    size_t count = 0;
    while (count < rest_.size() && wanted(rest_[count])) {
      ++count;
    }
    const std::string_view taken = rest_.substr(0, count);
    skip(count);
    return taken;
  }

  /// Up to `most` digits, which is at most 9.
  DigitRun take_digits(size_t most) {
    DigitRun digits;
    for (; digits.count < most && is_digit(peek(digits.count)); ++digits.count) {
      digits.value = (digits.value * 10) + (peek(digits.count) - '0');
    }
    skip(digits.count);
    return digits;
  }

  /// A number of `fewest` to `most` digits.
  std::optional<int> take_number(size_t fewest, size_t most) {
    Scanner ahead = *this;
    const DigitRun digits = ahead.take_digits(most);
    if (digits.count < fewest) {
      return std::nullopt;
    }
    *this = ahead;
    return digits.value;
  }

  /// The digits after a decimal point, as millionths. Further digits are dropped.
  int take_millionths() {
    int value = 0;
    for (int weight = 100'000; is_digit(peek()); weight /= 10, skip()) {
      value += (peek() - '0') * weight;
    }
    return value;
  }

  void skip_spaces() { take_while(is_space); }
  bool only_spaces_left() {
    skip_spaces();
    return done();
  }

 private:
  std::string_view rest_;
};

}  // namespace tenon
