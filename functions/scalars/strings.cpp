// Positions and lengths count code points. A result is a view of an argument wherever it can be.

#include <algorithm>
#include <limits>
#include <string>

#include "common/error.h"
#include "common/nested_type.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

/// What a column can hold.
constexpr int64_t kLongestString = std::numeric_limits<int32_t>::max();
/// The positions and lengths that DuckDB takes.
constexpr Range kPositions = {-(Int128{1} << 32), (Int128{1} << 32) - 1};

template <auto Transform>
Text in_arena(const Call& call, Text text) {
  return Transform(text, call.arena());
}

int64_t byte_length(Text text) {
  return std::ssize(text);
}

enum Sides { kLeft = 1, kRight = 2, kBoth = 3 };

template <Sides Which, typename Predicate>
Text trim_where(Text text, Predicate unwanted) {
  while ((Which & kLeft) != 0 && !text.empty() && unwanted(utf8::first(text))) {
    utf8::take_first(text);
  }
  while ((Which & kRight) != 0 && !text.empty() && unwanted(utf8::last(text))) {
    text.remove_suffix(utf8::last(text).size());
  }
  return text;
}

template <Sides Which>
Text trim_spaces(Text text) {
  return trim_where<Which>(text, [](Text c) {
    return c.size() == 1 ? c[0] == ' ' : utf8::is_space_separator(utf8::decode(c));
  });
}

template <Sides Which>
Text trim_characters(Text text, Text characters) {
  return trim_where<Which>(text, [&](Text c) { return characters.contains(c); });
}

Text join(const Call& call, std::span<const Datum> parts, Text separator) {
  size_t size = 0;
  for (const Datum& part : parts) {
    size += part.high == kNullSize ? 0 : part.high + separator.size();
  }
  char* const begin = call.arena().allocate(size);
  char* out = begin;
  for (const Datum& part : parts) {
    if (part.high != kNullSize) {
      out = std::ranges::copy(separator, std::ranges::copy(part.bytes(), out).out).out;
    }
  }
  return {begin, size - std::min(size, separator.size())};
}

Text concat(const Call& call) {
  return join(call, call.arguments, {});
}

std::optional<Text> concat_with_separator(const Call& call) {
  if (call.arguments[0].high == kNullSize) {
    return std::nullopt;
  }
  return join(call, call.arguments.subspan(1), call.arguments[0].bytes());
}

void cast_all_to_text(CallSite& site) {
  using enum TypeId;
  for (Argument& argument : site.arguments) {
    argument.type = Varchar;
  }
}

void resolve_concat(CallSite& site) {
  if (std::ranges::any_of(site.arguments, is_list, &Argument::type)) {
    throw Error(ErrorKind::Binder, "a list can be concatenated only with lists", {},
                "use list_append, or cast it to VARCHAR");
  }
  cast_all_to_text(site);
}

void resolve_concat_operator(CallSite& site) {
  using enum TypeId;
  if (site.arguments[0].type.id != Blob || site.arguments[1].type.id != Blob) {
    resolve_concat(site);
  }
  site.result = site.arguments[0].type;
}

/// The code points from `begin` to below `end`, counted from 0.
Text slice(Text text, int64_t begin, int64_t end) {
  text.remove_prefix(utf8::prefix(text, begin).size());
  return utf8::prefix(text, end - std::max<int64_t>(begin, 0));
}

/// A negative start counts from the end, and a negative length takes what precedes the start.
Checked<Text> substring(Text text, int64_t start, int64_t length) {
  if (!kPositions.contains(start) || !kPositions.contains(length)) {
    return trap("a position beyond 32 bits");
  }
  const int64_t from = start < 0 ? utf8::length(text) + start : start - 1;
  return slice(text, std::min(from, from + length), std::max(from, from + length));
}

Checked<Text> substring_to_end(Text text, int64_t start) {
  return substring(text, start, static_cast<int64_t>(kPositions.high));
}

Checked<Text> left(Text text, int64_t count) {
  return count < 0 ? utf8::prefix(text, utf8::length(text) + count) : substring(text, 1, count);
}

Text right(Text text, int64_t count) {
  const int64_t length = utf8::length(text);
  return slice(text, count < 0 ? -std::max(count, -length) : length - count, length);
}

void acquit_small_positions(CallSite& site) {
  site.traps = std::ranges::any_of(site.arguments, [](const Argument& argument) {
    return argument.type.is_integer() && !kPositions.contains(argument.range);
  });
}

char* write_copies(Text text, int64_t count, char* out) {
  for (; count > 0; --count) {
    out = std::ranges::copy(text, out).out;
  }
  return out;
}

template <Sides Which>
Checked<Text> pad(const Call& call, Text text, int32_t length, Text fill) {
  const int64_t missing = length - utf8::length(text);
  if (missing <= 0) {
    return utf8::prefix(text, length);
  }
  if (fill.empty()) {
    return trap("nothing to pad with");
  }
  const int64_t fill_length = std::max<int64_t>(utf8::length(fill), 1);
  const int64_t copies = missing / fill_length;
  const Text partial = utf8::prefix(fill, missing % fill_length);
  const size_t size = text.size() + (copies * fill.size()) + partial.size();
  char* const begin = call.arena().allocate(size);
  std::ranges::copy(text, Which == kLeft ? begin + size - text.size() : begin);
  std::ranges::copy(partial,
                    write_copies(fill, copies, begin + (Which == kLeft ? 0 : text.size())));
  return Text(begin, size);
}

void acquit_constant_fill(CallSite& site) {
  const std::optional<Value>& fill = site.arguments[2].constant;
  site.traps = !fill || fill->datum().bytes().empty();
}

Checked<Text> repeat(const Call& call, Text text, int64_t count) {
  if (count <= 0 || text.empty()) {
    return text.substr(0, 0);
  }
  if (count > kLongestString / std::ssize(text)) {
    return trap("a result longer than 2 GiB");
  }
  char* const begin = call.arena().allocate(text.size() * count);
  return Text(begin, write_copies(text, count, begin));
}

int64_t position(Text text, Text wanted) {
  const size_t found = text.find(wanted);
  return found == Text::npos ? 0 : utf8::length(text.substr(0, found)) + 1;
}

size_t count_occurrences(Text text, Text wanted) {
  size_t count = 0;
  for (size_t at = text.find(wanted); at != Text::npos;
       at = text.find(wanted, at + wanted.size())) {
    ++count;
  }
  return count;
}

Text replace(const Call& call, Text text, Text from, Text to) {
  size_t count = from.empty() ? 0 : count_occurrences(text, from);
  if (count == 0) {
    return text;
  }
  char* const begin =
      call.arena().allocate(text.size() - (count * from.size()) + (count * to.size()));
  char* out = begin;
  for (; count > 0; --count) {
    const size_t found = text.find(from);
    out = std::ranges::copy(to, std::copy_n(text.begin(), found, out)).out;
    text.remove_prefix(found + from.size());
  }
  return {begin, std::ranges::copy(text, out).out};
}

Text translate(const Call& call, Text text, Text from, Text to) {
  std::string result;
  while (!text.empty()) {
    const Text character = utf8::take_first(text);
    const int64_t place = position(from, character);
    result += place == 0 ? character : slice(to, place - 1, place);
  }
  return call.arena().copy(result);
}

/// A negative `number` counts from the end. An empty separator splits into characters.
Text split_part(Text text, Text separator, int64_t number) {
  if (number < 0) {
    number += separator.empty() ? utf8::length(text) + 1
                                : static_cast<int64_t>(count_occurrences(text, separator)) + 2;
  }
  if (number <= 0) {
    return text.substr(0, 0);
  }
  if (separator.empty()) {
    return slice(text, number - 1, number);
  }
  for (; number > 1; --number) {
    const size_t found = text.find(separator);
    if (found == Text::npos) {
      return text.substr(0, 0);
    }
    text.remove_prefix(found + separator.size());
  }
  return text.substr(0, text.find(separator));
}

Checked<Text> character_of(const Call& call, int32_t code_point) {
  const Text character = utf8::encode(code_point, call.arena());
  if (character.empty()) {
    return trap("no such character");
  }
  return character;
}

/// Counts bytes, as DuckDB does.
int64_t levenshtein(Text from, Text to) {
  std::vector<int64_t> row(to.size() + 1);
  std::ranges::generate(row, [next = 0]() mutable { return next++; });
  for (const char c : from) {
    int64_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const int64_t best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (c == to[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

void add_measures(Table& table) {
  using enum TypeId;
  constexpr Range kCodePoints = {-1, 0x10FFFF};
  table.add<utf8::length>("length len char_length character_length").within(kLengths);
  table.add<byte_length>("strlen").emits(Inline::ByteLength).within(kLengths);
  table.add<byte_length>("octet_length")
      .as({Blob}, BigInt)
      .emits(Inline::ByteLength)
      .within(kLengths);
  table.add<[](Text text) { return 8 * byte_length(text); }>("bit_length");
  table.add<[](Text text, Text part) { return text.contains(part); }>("contains");
  table.add<[](Text text, Text part) { return text.starts_with(part); }>("starts_with prefix ^@");
  table.add<[](Text text, Text part) { return text.ends_with(part); }>("ends_with suffix");
  table.add<position>("strpos instr position").within(kLengths);
  table.add<levenshtein>("levenshtein editdist3").within(kLengths);
  table.add<utf8::decode>("unicode ord").within(kCodePoints);
  table.add<[](Text text) { return std::max(utf8::decode(text), 0); }>("ascii").within(kCodePoints);
}

}  // namespace

void add_strings(Table& table) {
  using enum TypeId;
  add_measures(table);
  table.add<in_arena<utf8::lower>>("lower lcase");
  table.add<in_arena<utf8::upper>>("upper ucase");
  table.add<in_arena<utf8::reverse>>("reverse");
  table.add<in_arena<utf8::strip_accents>>("strip_accents");
  table.add<in_arena<utf8::compose>>("nfc_normalize");
  table.add<trim_spaces<kBoth>>("trim");
  table.add<trim_spaces<kLeft>>("ltrim");
  table.add<trim_spaces<kRight>>("rtrim");
  table.add<trim_characters<kBoth>>("trim");
  table.add<trim_characters<kLeft>>("ltrim");
  table.add<trim_characters<kRight>>("rtrim");
  table.add<concat>("||")
      .as({kAnyType, kAnyType}, kAnyType)
      .takes_whole()
      .resolve(resolve_concat_operator);
  table.add<concat>("concat")
      .as({kAnyType}, Varchar)
      .variadic()
      .nulls(NullRule::Skips)
      .takes_whole()
      .resolve(resolve_concat);
  table.add<concat_with_separator>("concat_ws")
      .as({Varchar, kAnyType}, Varchar)
      .variadic()
      .nulls(NullRule::Skips)
      .takes_whole()
      .resolve(cast_all_to_text);
  table.add<substring>("substring substr").specialise(acquit_small_positions);
  table.add<substring_to_end>("substring substr").specialise(acquit_small_positions);
  table.add<left>("left").specialise(acquit_small_positions);
  table.add<right>("right");
  table.add<pad<kLeft>>("lpad").specialise(acquit_constant_fill);
  table.add<pad<kRight>>("rpad").specialise(acquit_constant_fill);
  table.add<repeat>("repeat");
  table.add<repeat>("repeat").as({Blob, BigInt}, Blob);
  table.add<replace>("replace");
  table.add<translate>("translate");
  table.add<split_part>("split_part");
  table.add<character_of>("chr");
}

}  // namespace tenon::functions
