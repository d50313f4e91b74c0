#include "connectors/formats/debezium/iso_forms.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace tenon::io::debezium {
namespace {

/// PostgreSQL's infinities, after Java has taken them for days and instants.
constexpr auto kInfinite =
    std::to_array<std::string_view>({"+294247-01-10T04:00:25.2Z", "-5877611-06-21Z"});
constexpr auto kNegativeInfinite =
    std::to_array<std::string_view>({"-290308-12-21T19:59:27.6Z", "-5877611-06-22Z"});

/// `rest` follows the P of `P1Y2M3DT4H5M6.78S`.
std::optional<std::string> period_in_words(std::string_view rest) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"years", "months", "weeks", "days", "", "hours", "minutes", "seconds"});
  constexpr std::string_view kLetters = "YMWDTHMS";
  std::string words;
  for (size_t next = 0; !rest.empty(); ++next) {
    const size_t digits = rest.find_first_not_of("+-.0123456789");
    const size_t time = kLetters.find('T');
    const size_t letter = digits == rest.npos ? rest.npos : kLetters.find(rest[digits], next);
    if (letter == rest.npos || (letter == time) != (digits == 0) ||
        (letter > time && next <= time)) {
      return std::nullopt;
    }
    words += letter == time ? "" : fmt::format("{} {} ", rest.substr(0, digits), kWords[letter]);
    rest.remove_prefix(digits + 1);
    next = letter;
  }
  return words.empty() ? std::nullopt : std::optional(words);
}

}  // namespace

std::optional<std::string> respell_iso(std::string_view text, const Type& type) {
  if (type.id == TypeId::Interval && text.starts_with('P')) {
    return period_in_words(text.substr(1));
  }
  if ((!type.is_moment() && type.id != TypeId::Interval && type.id != TypeId::Time) ||
      !text.ends_with('Z')) {
    return std::nullopt;
  }
  if (std::ranges::contains(kInfinite, text)) {
    return "infinity";
  }
  if (std::ranges::contains(kNegativeInfinite, text)) {
    return "-infinity";
  }
  const bool is_instant = text.contains('T') || text.contains(' ');
  return is_instant ? std::nullopt : std::optional(std::string(text.substr(0, text.size() - 1)));
}

}  // namespace tenon::io::debezium
