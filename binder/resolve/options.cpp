#include "binder/resolve/options.h"

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include <fmt/ranges.h>

#include "binder/resolve/constants.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/type_names.h"
#include "common/names.h"
#include "common/text/times.h"
#include "common/url.h"

namespace tenon::resolve {
namespace {

using Kind = ast::ExprKind;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::array<Pair, 8> kFormatOfReader = {{{"read_csv", "csv"},
                                                  {"read_csv_auto", "csv"},
                                                  {"read_json", "json"},
                                                  {"read_json_auto", "json"},
                                                  {"read_ndjson", "ndjson"},
                                                  {"read_ndjson_auto", "ndjson"},
                                                  {"read_parquet", "parquet"},
                                                  {"parquet_scan", "parquet"}}};

constexpr std::array<Pair, 5> kTypeOptions = {{{"columns", "columns"},
                                               {"types", "types"},
                                               {"dtypes", "types"},
                                               {"column_types", "types"},
                                               {"hive_types", "hive_types"}}};

using Duration = std::pair<std::string_view, std::optional<int64_t> bound::Relation::*>;

constexpr std::array<Duration, 4> kDurations = {
    {{"idle_timeout", &bound::Relation::idle_timeout},
     {"wait_on_miss", &bound::Relation::wait_on_miss},
     {"max_staleness", &bound::Relation::max_staleness},
     {"max_time_jump", &bound::Relation::max_time_jump}}};

/// What `format` means to DuckDB's read_json. The reader finds each of these by itself.
constexpr std::array<std::string_view, 5> kJsonForms = {"auto", "array", "newline_delimited", "nd",
                                                        "unstructured"};

/// A string, or a bare word.
const std::string& word_in(const ast::Expr& item, const std::string& option) {
  const bool is_word = item.kind == Kind::Column && item.path.size() == 1;
  if (item.kind != Kind::String && !is_word) {
    fail(item.span, "{} takes only strings in brackets or braces", option);
  }
  return is_word ? item.path[0] : item.text;
}

Schema typed_columns(const std::string& option, const ast::Expr& value) {
  if (value.kind != Kind::Struct && (value.kind != Kind::List || option != "types")) {
    fail_with_hint(value.span, fmt::format("write {} = {{'id': 'BIGINT'}}", option),
                   "{} takes the names of columns, each with a type", option);
  }
  Schema columns;
  std::unordered_set<std::string> seen;
  for (const ast::ExprPtr& type : value.args) {
    const std::string name = value.kind == Kind::Struct ? value.path[columns.size()] : "";
    if (value.kind == Kind::Struct && (name.empty() || !seen.insert(lower_ascii(name)).second)) {
      fail(value.span, "{} needs a name of its own for each column", option);
    }
    columns.push_back({name, type_named(word_in(*type, option), type->span)});
  }
  return columns;
}

std::string text_or_list(const std::string& name, const ast::Expr& value) {
  if (value.kind != Kind::List) {
    return option_text(name, value);
  }
  if (value.args.empty()) {
    fail(value.span, "the list of {} is empty", name);
  }
  std::vector<std::string> items;
  items.reserve(value.args.size());
  for (const ast::ExprPtr& item : value.args) {
    items.push_back(word_in(*item, name));
  }
  return pack_list(items);
}

bool is_json_form(const bound::Relation& relation, const ast::TableArgument& argument) {
  return argument.name == "format" && relation.options.at("format").ends_with("json") &&
         std::ranges::contains(kJsonForms, lower_ascii(option_text("format", *argument.value)));
}

std::string place_to_seek(const ast::Expr& value) {
  std::string text = option_text("seek_to", value);
  if (same_name(text, "earliest") || same_name(text, "latest")) {
    return lower_ascii(text);
  }
  if (!parse_timestamptz(text)) {
    fail(value.span, "seek_to must be 'earliest' or 'latest', or a timestamp in quotes");
  }
  return text;
}

}  // namespace

std::string option_text(const std::string& name, const ast::Expr& value) {
  const bool has_unit = value.kind == Kind::Duration || value.kind == Kind::Interval;
  const ast::Expr& literal = has_unit ? *value.args[0] : value;
  if (!literal.args.empty() || !literal.path.empty()) {
    fail(value.span, "the value of {} must be a literal", name);
  }
  return has_unit ? literal.text + (value.kind == Kind::Interval ? " " : "") + value.text
                  : value.text;
}

bool option_choice(const std::string& name, const ast::Expr& value, std::string_view usual,
                   std::string_view chosen) {
  const std::string text = option_text(name, value);
  if (!same_name(text, usual) && !same_name(text, chosen)) {
    fail(value.span, "{} must be '{}' or '{}'", name, usual, chosen);
  }
  return same_name(text, chosen);
}

void apply_option(const ast::Name& name, const ast::Expr& value, bound::Relation& relation,
                  Budget& budget) {
  const std::string& key = name.text;
  const auto* duration = std::ranges::find(kDurations, key, &Duration::first);
  if (!relation.is_stream &&
      (duration != kDurations.end() || key == "seek_to" || key == "catch_up")) {
    fail_with_hint(name.span, "declare it with CREATE STREAM",
                   "{} is an option of streams, and \"{}\" is a table", key, relation.name);
  }
  bool is_new = false;
  if (duration != kDurations.end()) {
    is_new = !std::exchange(relation.*duration->second, positive_duration(value, key, budget));
  } else if (key == "reload") {
    if (relation.is_stream) {
      fail(name.span, "reload is an option of tables, and \"{}\" is a stream", relation.name);
    }
    is_new =
        relation.options.emplace(key, std::to_string(positive_duration(value, key, budget))).second;
  } else if (key == "state") {
    is_new = !std::exchange(relation.is_on_disk, option_choice(key, value, "memory", "disk"));
  } else if (key == "catch_up") {
    const bool is_off = option_choice(key, value, "true", "false");
    is_new = relation.options.emplace(key, is_off ? "false" : "true").second;
  } else if (key == "seek_to") {
    is_new = relation.options.emplace(key, place_to_seek(value)).second;
  } else if (const auto* typed = std::ranges::find(kTypeOptions, key, &Pair::first);
             typed != kTypeOptions.end()) {
    const std::string option(typed->second);
    is_new = relation.types.emplace(option, typed_columns(option, value)).second;
    if (!relation.inferred) {
      fail(name.span, "{} has no use where the columns are declared", key);
    }
  } else {
    is_new = relation.options.emplace(key, text_or_list(key, value)).second;
  }
  if (!is_new) {
    fail(name.span, "the option {} is given twice", key);
  }
}

bound::Relation bind_file_reader(const ast::TableFunction& call, Span span, Budget& budget) {
  const std::string function = lower_ascii(call.name.text);
  const auto* reader = std::ranges::find(kFormatOfReader, function, &Pair::first);
  if (reader == kFormatOfReader.end()) {
    refuse(
        "the table function " + function, call.name.span,
        suggest_name(function, std::vector<std::string>{"SNAPSHOT", "read_csv", "read_parquet"}));
  }
  const ast::Expr* path = call.arguments.empty() ? nullptr : call.arguments[0].value.get();
  if (path == nullptr || (path->kind != Kind::String && path->kind != Kind::List)) {
    refuse(function + " of anything but a path or a list of paths", span);
  }
  const std::string paths = text_or_list("path", *path);
  bound::Relation relation{.name = fmt::to_string(fmt::join(unpack_list(shown_paths(paths)), ", ")),
                           .inferred = true,
                           .options = {{"path", paths}, {"format", std::string(reader->second)}},
                           .span = span};
  for (const ast::TableArgument& argument : std::span(call.arguments).subspan(1)) {
    if (argument.name.empty() || !argument.value) {
      fail(argument.span, "after its path, {} takes options written name = value", function);
    }
    if (!is_json_form(relation, argument)) {
      apply_option({argument.name, argument.span}, *argument.value, relation, budget);
    }
  }
  // DuckDB's default. That of WITH (...) keeps a quoted "NA" as text.
  if (relation.options.contains("nullstr")) {
    relation.options.emplace("allow_quoted_nulls", "true");
  }
  return relation;
}

}  // namespace tenon::resolve
