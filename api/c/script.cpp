#include "api/c/script.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "driver/input_use.h"
#include "planner/stages.h"

namespace tenon::host {
namespace {

constexpr size_t kMostThreads = 1024;

size_t parse_threads(std::string_view text) {
  size_t threads = 0;
  if (std::from_chars(text.begin(), text.end(), threads).ptr != text.end() || threads == 0 ||
      threads > kMostThreads) {
    throw Error(ErrorKind::Usage, fmt::format("threads must be from 1 to {}, not \"{}\"",
                                              kMostThreads, printable(text)));
  }
  return threads;
}

TextForm parse_text_form(std::string_view text) {
  constexpr std::array kNames{"offsets", "views", "dictionary"};
  const auto* const name = std::ranges::find(kNames, text);
  if (name == kNames.end()) {
    throw Error(
        ErrorKind::Usage,
        fmt::format("strings must be offsets, views or dictionary, not \"{}\"", printable(text)));
  }
  return static_cast<TextForm>(name - kNames.begin());
}

[[noreturn]] void refuse_source(const bound::Relation& relation) {
  throw Error(ErrorKind::Unsupported,
              fmt::format("\"{}\" names a file or a topic, and the library opens neither",
                          printable(relation.name)),
              relation.span, "read it in the host, and pass it as a table or a stream");
}

void check_options(const bound::Relation& relation, const bound::Settings& settings) {
  if (relation.options.contains("reload")) {
    throw Error(ErrorKind::Unsupported, "reload is for the command line's readers", relation.span,
                "call replace_table when the rows have changed");
  }
  if (relation.options.contains("op_column")) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("op_column of \"{}\" is for the command line's readers",
                            printable(relation.name)),
                relation.span, "pass the ops to push, beside the rows");
  }
  const auto seek_to = relation.options.find("seek_to");
  if (seek_to != relation.options.end() && seek_to->second != "earliest" &&
      seek_to->second != "latest") {
    throw Error(ErrorKind::Unsupported, "a timestamp as seek_to is for the command line's topics",
                relation.span, "push only the rows from that time on instead");
  }
  if (relation.is_stream &&
      (seek_to != relation.options.end() ? same_name(seek_to->second, "latest")
                                         : settings.seek_to_latest)) {
    throw Error(ErrorKind::Unsupported, "seek_to = 'latest' is for the command line's readers",
                relation.span, "push no history instead");
  }
}

}  // namespace

void Script::check_is_new(const Input& input) const {
  const auto is_same = [&](const Declaration& other) {
    return same_name(other.input.name, input.name);
  };
  if (std::ranges::any_of(declarations, is_same) || paths.contains(lower_ascii(input.name))) {
    throw Error(ErrorKind::Usage, fmt::format("\"{}\" is given twice", printable(input.name)));
  }
}

void Script::add_path(Input input, std::string path) {
  check_is_new(input);
  paths.emplace(lower_ascii(input.name), std::move(path));
  inputs_by_path.push_back(std::move(input));
}

void Script::declare(Input input, const ArrowSchema& schema, SharedTable rows) {
  check_is_new(input);
  declarations.push_back({std::move(input), arrow_c::import_schema(schema), std::move(rows)});
}

void Script::set_option(std::string_view name, std::string_view value) {
  if (name == "threads") {
    threads = parse_threads(value);
  } else if (name == "strings") {
    text_form = parse_text_form(value);
  } else if (name != "clock") {
    throw Error(ErrorKind::Usage, fmt::format("there is no option \"{}\"", printable(name)), {},
                "the options are threads, clock and strings");
  } else if (value == "manual" || value == "monotonic") {
    manual_clock = value == "manual";
  } else {
    throw Error(ErrorKind::Usage,
                fmt::format("clock must be monotonic or manual, not \"{}\"", printable(value)));
  }
}

const Declaration* Script::declaration_of(const bound::Relation& relation) const {
  const auto found = std::ranges::find_if(declarations, [&](const Declaration& declaration) {
    return relation.input && same_name(declaration.input.name, *relation.input);
  });
  return found != declarations.end() ? &*found : nullptr;
}

driver::Query Script::plan(Sources& sources) const {
  Environment environment{.inputs = inputs_by_path};
  for (const Declaration& declaration : declarations) {
    environment.inputs.push_back(declaration.input);
  }
  environment.infer_columns = [&](const bound::Relation& relation, bool drives) {
    if (sources.has(relation)) {
      return sources.infer_columns(relation, drives);
    }
    const Declaration* declaration = declaration_of(relation);
    if (declaration == nullptr) {
      refuse_source(relation);
    }
    return declaration->rows ? declaration->rows->with_nanoseconds(declaration->columns)
                             : declaration->columns;
  };
  environment.count_rows = [&](const bound::Relation& relation) -> std::optional<uint64_t> {
    if (sources.has(relation)) {
      return sources.count_rows(relation);
    }
    const Declaration* declaration = declaration_of(relation);
    if (declaration == nullptr) {
      return relation.rows.size();
    }
    return declaration->rows ? std::optional(declaration->rows->rows()) : std::nullopt;
  };
  driver::Query query(sql, environment);
  if (const auto& streams = query.stages().whole_streams; !streams.empty()) {
    throw driver::whole_stream_error(query, streams[0].relation, streams[0].span);
  }
  for (const bound::Relation& relation : query.bound().relations) {
    if (names_source(relation) && !sources.has_opener()) {
      refuse_source(relation);
    }
    check_options(relation, query.bound().settings);
  }
  return query;
}

}  // namespace tenon::host
