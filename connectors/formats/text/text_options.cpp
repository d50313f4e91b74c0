#include "connectors/formats/text/text_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/moments.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

/// Thrown by the readers of values below, with what they would have taken.
struct Expected {
  std::string_view what;
};

bool read_flag(const std::string& value) {
  if (same_name(value, "true") || value == "1") {
    return true;
  }
  if (same_name(value, "false") || value == "0") {
    return false;
  }
  throw Expected{"true or false"};
}

size_t read_count(const std::string& value) {
  size_t count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  if (error != std::errc{} || end != value.data() + value.size()) {
    throw Expected{"a number of lines"};
  }
  return count;
}

char read_character(const std::string& value) {
  if (value == "\\t" || same_name(value, "tab")) {
    return '\t';
  }
  if (value.size() != 1 || !is_ascii(value[0]) || is_line_end(value[0]) || value[0] == '\0') {
    throw Expected{"one ASCII character"};
  }
  return value[0];
}

char read_decimal_mark(const std::string& value) {
  if (value != "." && value != ",") {
    throw Expected{"'.' or ','"};
  }
  return value[0];
}

Encoding read_encoding(const std::string& value) {
  if (const auto encoding = parse_encoding(value)) {
    return *encoding;
  }
  throw Expected{"'utf-8', 'utf-16le', 'utf-16be' or 'windows-1252'"};
}

std::string read_pattern(const std::string& value) {
  if (!is_moment_pattern(value)) {
    throw Expected{"a year, a month and a day among %Y %y %m %b %B %d %a %H %I %M %S %f %p %z"};
  }
  return value;
}

struct Setting {
  std::string_view name;
  void (*apply)(TextOptions& options, const std::string& value);
};

template <auto kMember, auto kRead>
void assign(TextOptions& options, const std::string& value) {
  options.*kMember = kRead(value);
}

std::string read_text(const std::string& value) {
  return value;
}

char read_quote(const std::string& value) {
  return value.empty() ? '\0' : read_character(value);
}

/// For options that the runtime reads.
void ignore(TextOptions& /*options*/, const std::string& /*value*/) {}

constexpr std::array kSettings = {
    Setting{"path", assign<&TextOptions::path, read_text>},
    Setting{"format", assign<&TextOptions::format, read_text>},
    Setting{"op_column", assign<&TextOptions::op_column, read_text>},
    Setting{"encoding", assign<&TextOptions::encoding, read_encoding>},
    Setting{"delimiter", assign<&TextOptions::delimiter, read_character>},
    Setting{"quote", assign<&TextOptions::quote, read_quote>},
    Setting{"header", assign<&TextOptions::header, read_flag>},
    Setting{"skip", assign<&TextOptions::skip, read_count>},
    Setting{"trim", assign<&TextOptions::trim, read_flag>},
    Setting{"keep_empty_rows", assign<&TextOptions::keep_empty_rows, read_flag>},
    Setting{"allow_quoted_nulls", assign<&TextOptions::quoted_nulls, read_flag>},
    Setting{"null", assign<&TextOptions::null, read_text>},
    Setting{"decimal", assign<&TextOptions::decimal, read_decimal_mark>},
    Setting{"date_format", assign<&TextOptions::date_format, read_pattern>},
    Setting{"timestamp_format", assign<&TextOptions::timestamp_format, read_pattern>},
    Setting{"seek_to", ignore},
    Setting{"idle_timeout", ignore},
    Setting{"rejects", ignore},
};

using Alias = std::pair<std::string_view, std::string_view>;

/// DuckDB's names for the same options.
constexpr std::array kAliases = {Alias{"delim", "delimiter"},
                                 Alias{"sep", "delimiter"},
                                 Alias{"nullstr", "null"},
                                 Alias{"dateformat", "date_format"},
                                 Alias{"decimal_separator", "decimal"},
                                 Alias{"timestampformat", "timestamp_format"}};

const Setting& find_setting(const std::string& relation, std::string_view name) {
  if (const auto* alias = std::ranges::find(kAliases, name, &Alias::first);
      alias != kAliases.end()) {
    name = alias->second;
  }
  if (const auto* found = std::ranges::find(kSettings, name, &Setting::name);
      found != kSettings.end()) {
    return *found;
  }
  std::vector<std::string> names;
  names.reserve(kSettings.size());
  for (const Setting& setting : kSettings) {
    names.emplace_back(setting.name);
  }
  const std::string nearest = suggest_name(name, names);
  throw Error(ErrorKind::Usage,
              fmt::format("unknown option \"{}\" for {}", printable(name), printable(relation)), {},
              nearest.empty() ? fmt::format("files take {}", fmt::join(names, ", ")) : nearest);
}

}  // namespace

TextOptions parse_text_options(const std::string& relation, const Options& options) {
  TextOptions parsed;
  for (const auto& [name, value] : options) {
    try {
      find_setting(relation, name).apply(parsed, value);
    } catch (const Expected& expected) {
      throw Error(ErrorKind::Usage,
                  fmt::format("option {} of {} takes {}, not '{}'", name, printable(relation),
                              expected.what, printable(value)));
    }
  }
  if (parsed.delimiter == parsed.quote) {
    throw Error(ErrorKind::Usage,
                fmt::format("the delimiter and the quote of {} must differ", printable(relation)));
  }
  return parsed;
}

}  // namespace tenon::io
