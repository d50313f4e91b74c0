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
    throw Expected{"a whole number"};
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

size_t read_sample_size(const std::string& value) {
  const size_t rows = value == "-1" ? SIZE_MAX : read_count(value);
  if (rows == 0) {
    throw Expected{"a number of rows, or -1 for all"};
  }
  return rows;
}

bool read_blob_format(const std::string& value) {
  if (value != "hex" && value != "escaped") {
    throw Expected{"'hex' or 'escaped'"};
  }
  return value == "hex";
}

std::string read_filename(const std::string& value) {
  if (same_name(value, "false") || value == "0") {
    return {};
  }
  return same_name(value, "true") || value == "1" ? "filename" : value;
}

NullTexts read_null(const std::string& value) {
  return {unpack_list(value)};
}

GivenEncoding read_encoding(const std::string& value) {
  if (const auto encoding = parse_encoding(value)) {
    return *encoding;
  }
  throw Expected{"a name that `iconv --list` shows, such as 'utf-8' or 'windows-1250'"};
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
  bool takes_list = false;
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

/// For DuckDB's options that ask for what the reader does anyway.
void check_compression(TextOptions& /*options*/, const std::string& value) {
  constexpr std::array<std::string_view, 6> kKnown = {"auto", "auto_detect", "gzip",
                                                      "zstd", "none",        "uncompressed"};
  if (!std::ranges::contains(kKnown, lower_ascii(value))) {
    throw Expected{"'auto', 'gzip', 'zstd' or 'none'"};
  }
}

void check_flag(TextOptions& /*options*/, const std::string& value) {
  read_flag(value);
}

void check_count(TextOptions& /*options*/, const std::string& value) {
  read_count(value);
}

void check_new_line(TextOptions& /*options*/, const std::string& value) {
  constexpr std::array<std::string_view, 3> kKnown = {R"(\n)", R"(\r\n)", R"(\r)"};
  if (!std::ranges::contains(kKnown, value)) {
    throw Expected{R"('\n', '\r\n' or '\r')"};
  }
}

template <bool kStrict>
void check_strict(TextOptions& /*options*/, const std::string& value) {
  if (read_flag(value) != kStrict) {
    throw Expected{kStrict ? "only true (--rejects FILE sets bad records aside)"
                           : "only false (--rejects FILE sets bad records aside)"};
  }
}

/// The options that follow it in the alphabet may still say otherwise.
void set_auto_detect(TextOptions& options, const std::string& value) {
  if (!read_flag(value)) {
    options.delimiter = ',';
    options.header = options.trim = false;
    options.skip = 0;
  }
}

constexpr std::array kSettings = {
    Setting{"path", assign<&TextOptions::paths, unpack_list>, true},
    Setting{"format", assign<&TextOptions::format, read_text>},
    Setting{"op_column", assign<&TextOptions::op_column, read_text>},
    Setting{"hive_partitioning", assign<&TextOptions::hive_partitioning, read_flag>},
    Setting{"hive_types_autocast", assign<&TextOptions::hive_types_autocast, read_flag>},
    Setting{"filename", assign<&TextOptions::filename, read_filename>},
    Setting{"union_by_name", assign<&TextOptions::union_by_name, read_flag>},
    Setting{"names", assign<&TextOptions::names, unpack_list>, true},
    Setting{"all_varchar", assign<&TextOptions::all_varchar, read_flag>},
    Setting{"sample_size", assign<&TextOptions::sample_size, read_sample_size>},
    Setting{"auto_detect", set_auto_detect},
    Setting{"compression", check_compression},
    Setting{"parallel", check_flag},
    Setting{"new_line", check_new_line},
    Setting{"max_line_size", check_count},
    Setting{"strict_mode", check_strict<true>},
    Setting{"ignore_errors", check_strict<false>},
    Setting{"encoding", assign<&TextOptions::encoding, read_encoding>},
    Setting{"delimiter", assign<&TextOptions::delimiter, read_character>},
    Setting{"quote", assign<&TextOptions::quote, read_quote>},
    Setting{"escape", assign<&TextOptions::escape, read_quote>},
    Setting{"comment", assign<&TextOptions::comment, read_quote>},
    Setting{"header", assign<&TextOptions::header, read_flag>},
    Setting{"skip", assign<&TextOptions::skip, read_count>},
    Setting{"trim", assign<&TextOptions::trim, read_flag>},
    Setting{"keep_empty_rows", assign<&TextOptions::keep_empty_rows, read_flag>},
    Setting{"allow_quoted_nulls", assign<&TextOptions::quoted_nulls, read_flag>},
    Setting{"null_padding", assign<&TextOptions::null_padding, read_flag>},
    Setting{"null", assign<&TextOptions::null, read_null>, true},
    Setting{"decimal", assign<&TextOptions::decimal, read_decimal_mark>},
    Setting{"date_format", assign<&TextOptions::date_format, read_pattern>},
    Setting{"timestamp_format", assign<&TextOptions::timestamp_format, read_pattern>},
    Setting{"blob_format", assign<&TextOptions::hex_blobs, read_blob_format>},
    Setting{"seek_to", ignore},
    Setting{"catch_up", ignore},
    Setting{"rejects", ignore},
};

using Alias = std::pair<std::string_view, std::string_view>;

/// DuckDB's names for the same options.
constexpr std::array kAliases = {Alias{"delim", "delimiter"},
                                 Alias{"sep", "delimiter"},
                                 Alias{"column_names", "names"},
                                 Alias{"maximum_line_size", "max_line_size"},
                                 Alias{"maximum_object_size", "max_line_size"},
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
  names.insert(names.end(), {"columns", "types", "hive_types"});
  const std::string nearest =
      name == "store_rejects" ? "--rejects FILE sets bad records aside" : suggest_name(name, names);
  throw Error(ErrorKind::Usage,
              fmt::format("unknown option \"{}\" for {}", printable(name), printable(relation)), {},
              nearest.empty() ? fmt::format("files take {}", fmt::join(names, ", ")) : nearest);
}

void take_types(const TypeOptions& types, TextOptions& options) {
  for (const auto& [name, member] : {std::pair{"columns", &TextOptions::columns},
                                     {"types", &TextOptions::types},
                                     {"hive_types", &TextOptions::hive_types}}) {
    if (const auto given = types.find(name); given != types.end()) {
      options.*member = given->second;
    }
  }
}

void check_together(const std::string& relation, const TextOptions& options) {
  const auto refuse = [&](std::string_view problem) {
    throw Error(ErrorKind::Usage, fmt::format(fmt::runtime(problem), printable(relation)));
  };
  if (options.delimiter == options.quote) {
    refuse("the delimiter and the quote of {} must differ");
  }
  if (options.comment != 0 &&
      (options.comment == options.delimiter || options.comment == options.quote)) {
    refuse("the comment of {} must differ from its delimiter and its quote");
  }
  if (!options.columns.empty() && (!options.names.empty() || !options.types.empty())) {
    refuse("option columns of {} leaves nothing for names or types to say");
  }
  if (distinct_names(options.names) != options.names || std::ranges::contains(options.names, "")) {
    refuse("option names of {} needs a name of its own for each column");
  }
}

}  // namespace

TextOptions parse_text_options(const std::string& relation, const Options& options,
                               const TypeOptions& types) {
  TextOptions parsed;
  for (const auto& [name, value] : options) {
    try {
      const Setting& setting = find_setting(relation, name);
      if (!setting.takes_list && unpack_list(value).size() > 1) {
        throw Expected{"one value"};
      }
      setting.apply(parsed, value);
    } catch (const Expected& expected) {
      throw Error(ErrorKind::Usage,
                  fmt::format("option {} of {} takes {}, not '{}'", name, printable(relation),
                              expected.what, printable(value)));
    }
  }
  parsed.path = fmt::to_string(fmt::join(parsed.paths, ", "));
  parsed.escape = parsed.escape == parsed.quote ? '\0' : parsed.escape;
  take_types(types, parsed);
  check_together(relation, parsed);
  for (const Field& column : parsed.columns) {
    parsed.names.push_back(column.name);
  }
  return parsed;
}

}  // namespace tenon::io
