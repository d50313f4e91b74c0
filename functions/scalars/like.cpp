#include <bit>
#include <string>
#include <tuple>

#include <emmintrin.h>

#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

/// Backtracks only to the latest `%`, so the time is at worst the product of the two sizes.
bool matches(Text text, Text pattern, std::optional<char> escape) {
  size_t in_text = 0;
  size_t in_pattern = 0;
  size_t retry_text = 0;
  size_t retry_pattern = Text::npos;
  while (in_text < text.size()) {
    const bool more = in_pattern < pattern.size();
    const bool escaped = in_pattern + 1 < pattern.size() && pattern[in_pattern] == escape;
    const char wanted = more ? pattern[in_pattern + (escaped ? 1 : 0)] : '\0';
    if (wanted == '%' && !escaped) {
      retry_pattern = ++in_pattern;
      retry_text = in_text;
    } else if (wanted == '_' && !escaped) {
      in_text += utf8::first(text.substr(in_text)).size();
      ++in_pattern;
    } else if (more && wanted == text[in_text]) {
      ++in_text;
      in_pattern += escaped ? 2 : 1;
    } else if (retry_pattern != Text::npos) {
      retry_text += utf8::first(text.substr(retry_text)).size();
      in_text = retry_text;
      in_pattern = retry_pattern;
    } else {
      return false;
    }
  }
  return escape == '%' ? in_pattern == pattern.size()
                       : pattern.find_first_not_of('%', in_pattern) == Text::npos;
}

/// As `text.find(piece)`. It tries 16 places at once by the piece's first and last bytes, since a
/// single letter is too common in prose to skip by.
size_t find_piece(Text text, Text piece) {
  constexpr size_t kPlaces = sizeof(__m128i);
  if (piece.size() < 2 || text.size() + 1 < piece.size() + kPlaces) {
    return text.find(piece);
  }
  const auto has_byte = [&](size_t place, size_t index) {
    const auto* const bytes = reinterpret_cast<const __m128i*>(text.data() + place + index);
    return _mm_cmpeq_epi8(_mm_loadu_si128(bytes), _mm_set1_epi8(piece[index]));
  };
  const size_t last = text.size() + 1 - piece.size() - kPlaces;
  for (size_t place = 0;; place = std::min(place + kPlaces, last)) {
    const __m128i both = _mm_and_si128(has_byte(place, 0), has_byte(place, piece.size() - 1));
    for (unsigned hits = _mm_movemask_epi8(both); hits != 0; hits &= hits - 1) {
      if (const size_t found = place + std::countr_zero(hits);
          text.substr(found).starts_with(piece)) {
        return found;
      }
    }
    if (place == last) {
      return Text::npos;
    }
  }
}

/// A constant pattern. Without `_`, it is literal pieces that must come in order.
class Pattern {
 public:
  explicit Pattern(Text pattern) : text_(pattern) {
    if (pattern.contains('_')) {
      return;
    }
    pieces_.emplace_back();
    for (const char c : pattern) {
      if (c == '%') {
        pieces_.emplace_back();
      } else {
        pieces_.back() += c;
      }
    }
  }

  bool accepts(Text text) const {
    if (pieces_.size() < 2) {
      return pieces_.empty() ? matches(text, text_, std::nullopt) : text == text_;
    }
    if (!text.starts_with(pieces_.front())) {
      return false;
    }
    text.remove_prefix(pieces_.front().size());
    for (size_t i = 1; i + 1 < pieces_.size(); ++i) {
      const size_t found = find_piece(text, pieces_[i]);
      if (found == Text::npos) {
        return false;
      }
      text.remove_prefix(found + pieces_[i].size());
    }
    return text.ends_with(pieces_.back());
  }

 private:
  std::string text_;
  std::vector<std::string> pieces_;
};

enum class Case { Exact, Ignored };

template <Case Rule>
Text folded(Text text, Arena& arena) {
  return Rule == Case::Ignored ? utf8::lower(text, arena) : text;
}

template <Case Rule>
void prepare_pattern(CallSite& site) {
  if (const std::optional<Value>& pattern = site.arguments[1].constant) {
    Arena arena;
    site.prepared = std::make_shared<Pattern>(folded<Rule>(pattern->datum().bytes(), arena));
  }
}

template <Case Rule, bool Wanted>
bool like(const Call& call, Text text, Text pattern) {
  text = folded<Rule>(text, call.arena());
  const auto* prepared = call.prepared<Pattern>();
  return Wanted == (prepared != nullptr
                        ? prepared->accepts(text)
                        : matches(text, folded<Rule>(pattern, call.arena()), std::nullopt));
}

/// Why the two cannot be used, or null.
const char* escape_fault(Text pattern, Text escape) {
  if (escape.size() > 1) {
    return "an escape longer than one byte";
  }
  const size_t trailing = pattern.size() - (pattern.find_last_not_of(escape) + 1);
  return trailing % 2 == 1 ? "a pattern that ends in its escape character" : nullptr;
}

template <Case Rule, bool Wanted>
Checked<bool> like_escape(const Call& call, Text text, Text pattern, Text escape) {
  if (const char* fault = escape_fault(pattern, escape)) {
    return trap(fault);
  }
  return Wanted == matches(folded<Rule>(text, call.arena()), folded<Rule>(pattern, call.arena()),
                           escape.empty() ? std::nullopt : std::optional(escape[0]));
}

void acquit_sound_escape(CallSite& site) {
  const std::optional<Value>& pattern = site.arguments[1].constant;
  const std::optional<Value>& escape = site.arguments[2].constant;
  site.traps = !pattern || !escape ||
               escape_fault(pattern->datum().bytes(), escape->datum().bytes()) != nullptr;
}

/// Takes `[a-c]` or `[!x]` off `pattern`. Nothing if it is not closed, else whether it has `byte`.
std::optional<bool> take_byte_class(Text& pattern, uint8_t byte) {
  const bool inverted = pattern.starts_with("[!");
  const size_t first = inverted ? 2 : 1;
  bool found = false;
  for (size_t at = first; at < pattern.size();) {
    if (pattern[at] == ']' && at > first) {
      pattern.remove_prefix(at + 1);
      return found != inverted;
    }
    const bool is_range = at + 2 < pattern.size() && pattern[at + 1] == '-';
    const size_t last = is_range ? at + 2 : at;
    found |=
        byte >= static_cast<uint8_t>(pattern[at]) && byte <= static_cast<uint8_t>(pattern[last]);
    at = last + 1;
  }
  return std::nullopt;
}

/// Takes what stands for one byte off `pattern`, and tells whether that matches `byte`.
bool take_glob_element(Text& pattern, char byte) {
  if (pattern.starts_with('[')) {
    return take_byte_class(pattern, byte).value_or(false);
  }
  const bool escaped = pattern.starts_with('\\');
  if (pattern.size() <= (escaped ? 1U : 0U)) {
    return false;
  }
  const char wanted = pattern[escaped ? 1 : 0];
  pattern.remove_prefix(escaped ? 2 : 1);
  return wanted == byte || (wanted == '?' && !escaped);
}

/// As in DuckDB, `?` and a class stand for a byte, not for a character.
bool glob(Text text, Text pattern) {
  std::optional<std::pair<Text, Text>> retry;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
    } else if (take_glob_element(pattern, text.front())) {
      text.remove_prefix(1);
    } else if (retry) {
      retry->first.remove_prefix(1);
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == Text::npos;
}

template <Case Rule, bool Wanted>
void add_forms(Table& table, std::string_view plain, std::string_view with_escape) {
  table.add<like<Rule, Wanted>>(plain).specialise(prepare_pattern<Rule>);
  table.add<like_escape<Rule, Wanted>>(with_escape).specialise(acquit_sound_escape);
}

}  // namespace

void add_like(Table& table) {
  table.add<glob>("~~~");
  add_forms<Case::Exact, true>(table, "~~", "like_escape");
  add_forms<Case::Exact, false>(table, "!~~", "not_like_escape");
  add_forms<Case::Ignored, true>(table, "~~*", "ilike_escape");
  add_forms<Case::Ignored, false>(table, "!~~*", "not_ilike_escape");
}

}  // namespace tenon::functions
