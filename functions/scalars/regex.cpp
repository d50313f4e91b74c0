#include <algorithm>
#include <array>
#include <string>

#include <re2/re2.h>

#include "common/error.h"
#include "functions/items.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

constexpr int kLastGroup = 9;
constexpr const char* kBadPattern = "an invalid regular expression";

/// The position of the optional argument of option letters.
constexpr size_t kMatchOptions = 2;
constexpr size_t kExtractOptions = 3;
constexpr size_t kReplaceOptions = 3;

struct Regex {
  RE2 program;
  bool global;

  Regex(Text pattern, Text letters)
      : program(pattern, options_of(letters)), global(letters.contains('g')) {}

  static RE2::Options options_of(Text letters) {
    RE2::Options options;
    options.set_log_errors(false);
    for (const char letter : letters) {
      if (letter == 'c' || letter == 'i') {
        options.set_case_sensitive(letter == 'c');
      } else if (letter == 'l') {
        options.set_literal(true);
      } else if (Text("mnps").contains(letter)) {
        options.set_dot_nl(letter == 's');
      }
    }
    return options;
  }
};

Text constant_text(const CallSite& site, size_t index) {
  const bool given = index < site.arguments.size() && site.arguments[index].constant;
  return given ? site.arguments[index].constant->datum().bytes() : Text();
}

void check_constants(const CallSite& site, size_t options, Text allowed) {
  if (options < site.arguments.size() && !site.arguments[options].constant) {
    throw Error(ErrorKind::Binder, "the options of a regular expression must be a constant");
  }
  const Text letters = constant_text(site, options);
  if (const size_t bad = letters.find_first_not_of(allowed); bad != Text::npos) {
    throw Error(ErrorKind::Binder, "this function has no such option for a regular expression", {},
                "its options are the letters " + std::string(allowed.substr(3)));
  }
  const Regex regex(constant_text(site, 1), letters);
  if (!regex.program.ok()) {
    throw Error(ErrorKind::Binder, "invalid regular expression: " + regex.program.error());
  }
}

void resolve_match(CallSite& site) {
  check_constants(site, kMatchOptions, " \t\ncilmnps");
}

void resolve_replace(CallSite& site) {
  check_constants(site, kReplaceOptions, " \t\ncgilmnps");
}

void resolve_extract(CallSite& site) {
  check_constants(site, kExtractOptions, " \t\ncilmnps");
  if (site.arguments.size() > 2 &&
      (!site.arguments[2].constant || !Range{0, kLastGroup}.contains(site.arguments[2].range))) {
    throw Error(ErrorKind::Binder, "the group of regexp_extract must be a constant from 0 to 9");
  }
}

template <size_t Options>
void prepare(CallSite& site) {
  if (site.arguments[1].constant) {
    auto regex = std::make_shared<Regex>(constant_text(site, 1), constant_text(site, Options));
    site.traps = site.traps && !regex->program.ok();
    site.prepared = std::move(regex);
  }
}

/// Gives `use` the prepared pattern, or else this row's.
template <typename Use>
auto with_regex(const Call& call, size_t options, Use use) {
  if (const auto* prepared = call.prepared<Regex>()) {
    return use(*prepared);
  }
  return use(Regex(call.arguments[1].bytes(), constant_text(call.site, options)));
}

template <RE2::Anchor Anchor>
Checked<bool> match(const Call& call, Text text) {
  return with_regex(call, kMatchOptions, [&](const Regex& regex) -> Checked<bool> {
    if (!regex.program.ok()) {
      return trap(kBadPattern);
    }
    return regex.program.Match(text, 0, text.size(), Anchor, nullptr, 0);
  });
}

/// An invalid pattern matches nothing here, as in DuckDB.
Text extract(const Call& call, Text text) {
  const int group = call.arguments.size() > 2 ? call.arguments[2].as<int32_t>() : 0;
  return with_regex(call, kExtractOptions, [&](const Regex& regex) {
    std::array<absl::string_view, kLastGroup + 1> groups;
    const bool found =
        regex.program.ok() && group <= regex.program.NumberOfCapturingGroups() &&
        regex.program.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), group + 1);
    return found && !groups[group].empty() ? Text(groups[group]) : text.substr(0, 0);
  });
}

Checked<Text> replace_match(const Call& call, Text text, Text /*pattern*/, Text rewrite) {
  return with_regex(call, kReplaceOptions, [&](const Regex& regex) -> Checked<Text> {
    if (!regex.program.ok()) {
      return trap(kBadPattern);
    }
    std::string result(text);
    const bool changed = regex.global ? RE2::GlobalReplace(&result, regex.program, rewrite) > 0
                                      : RE2::Replace(&result, regex.program, rewrite);
    return changed ? call.arena().copy(result) : text;
  });
}

/// Calls `add` with that group of each match. After an empty match it goes on one character later.
template <typename Add>
void for_each_match(const RE2& program, Text text, int group, const Add& add) {
  std::array<absl::string_view, kLastGroup + 1> groups;
  text = text.data() == nullptr ? "" : text;
  for (size_t from = 0;
       from <= text.size() &&
       program.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), group + 1);) {
    add(groups[group].data() == nullptr ? Item() : Datum::of_bytes(groups[group]));
    const size_t end = groups[0].data() + groups[0].size() - text.data();
    from = end > from ? end : from + std::max<size_t>(utf8::first(text.substr(from)).size(), 1);
  }
}

Checked<Text> extract_all(const Call& call, Text text) {
  const int group = call.arguments.size() > 2 ? call.arguments[2].as<int32_t>() : 0;
  return with_regex(call, kExtractOptions, [&](const Regex& regex) -> Checked<Text> {
    if (!regex.program.ok() || group > regex.program.NumberOfCapturingGroups()) {
      return trap(regex.program.ok() ? "a group that the pattern does not have" : kBadPattern);
    }
    return list_of_all(call,
                       [&](const auto& add) { for_each_match(regex.program, text, group, add); });
  });
}

void prepare_extract_all(CallSite& site) {
  prepare<kExtractOptions>(site);
  if (const auto* regex = static_cast<const Regex*>(site.prepared.get());
      regex != nullptr && site.arguments.size() > 2) {
    site.traps |= site.arguments[2].range.high > regex->program.NumberOfCapturingGroups();
  }
}

/// An empty match at the start of what is left parts one character from it.
template <typename Add>
void for_each_piece(const RE2& program, Text rest, const Add& add) {
  for (absl::string_view match;
       !rest.empty() && program.Match(rest, 0, rest.size(), RE2::UNANCHORED, &match, 1);) {
    size_t end = match.data() - rest.data();
    end = end == 0 && match.empty() ? utf8::first(rest).size() : end;
    if (end == rest.size() && match.data() == rest.data()) {
      break;
    }
    add(Datum::of_bytes(rest.substr(0, end)));
    rest.remove_prefix(end + match.size());
  }
  add(Datum::of_bytes(rest));
}

Checked<std::optional<Text>> split_at_matches(const Call& call) {
  if (!call.value(0) || !call.value(1)) {
    return call.value(0).transform([&](Item whole) { return result_of(call, {&whole, 1}); });
  }
  return with_regex(call, kMatchOptions, [&](const Regex& regex) -> Checked<std::optional<Text>> {
    if (!regex.program.ok()) {
      return trap(kBadPattern);
    }
    return list_of_all(call, [&](const auto& add) {
      for_each_piece(regex.program, call.arguments[0].bytes(), add);
    });
  });
}

template <void (*Check)(CallSite&)>
void resolve_texts(CallSite& site) {
  Check(site);
  site.result = list_type(TypeId::Varchar);
}

template <RE2::Anchor Anchor>
void add_match(Table& table, std::string_view name) {
  using enum TypeId;
  for (const TypeList parameters : {TypeList{Varchar, Varchar}, {Varchar, Varchar, Varchar}}) {
    table.add<match<Anchor>>(name)
        .as(parameters, Boolean)
        .resolve(resolve_match)
        .specialise(prepare<kMatchOptions>);
  }
}

}  // namespace

void add_regex(Table& table) {
  using enum TypeId;
  add_match<RE2::UNANCHORED>(table, "regexp_matches");
  add_match<RE2::ANCHOR_BOTH>(table, "regexp_full_match");
  for (const TypeList parameters : {TypeList{Varchar, Varchar},
                                    {Varchar, Varchar, Integer},
                                    {Varchar, Varchar, Integer, Varchar}}) {
    table.add<extract>("regexp_extract")
        .as(parameters, Varchar)
        .resolve(resolve_extract)
        .specialise(prepare<kExtractOptions>);
    table.add<extract_all>("regexp_extract_all")
        .as(parameters, AnyList)
        .resolve(resolve_texts<resolve_extract>)
        .specialise(prepare_extract_all);
  }
  for (const TypeList parameters : {TypeList{Varchar, Varchar}, {Varchar, Varchar, Varchar}}) {
    table.add<split_at_matches>("regexp_split_to_array string_split_regex str_split_regex")
        .as(parameters, AnyList)
        .nulls(NullRule::Sees)
        .resolve(resolve_texts<resolve_match>)
        .specialise(prepare<kMatchOptions>);
  }
  for (const TypeList parameters :
       {TypeList{Varchar, Varchar, Varchar}, {Varchar, Varchar, Varchar, Varchar}}) {
    table.add<replace_match>("regexp_replace")
        .as(parameters, Varchar)
        .resolve(resolve_replace)
        .specialise(prepare<kReplaceOptions>);
  }
}

}  // namespace tenon::functions
