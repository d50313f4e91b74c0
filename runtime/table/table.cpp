#include "runtime/table/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/text/convert.h"

namespace tenon::runtime {
namespace {

constexpr size_t kLongestShown = 200;

std::string value_text(const Value& value) {
  if (value.is_null()) {
    return "NULL";
  }
  const std::string text =
      printable(format_value(value.type(), value.datum()).substr(0, kLongestShown));
  return value.type().is_numeric() ? text : "'" + text + "'";
}

std::string_view text_of(Spread spread) {
  switch (spread) {
    case Spread::Unique:
      return "one row for each key";
    case Spread::Adjacent:
      return "the rows of a key side by side";
    case Spread::Linked:
      return "the rows of a key linked";
    case Spread::Versions:
      return "versions in time order";
    case Spread::DisjointRanges:
      return "sorted disjoint ranges";
    case Spread::DisjointNetworks:
      return "sorted disjoint networks";
    case Spread::NestedNetworks:
      return "sorted networks, each linked to the next around it";
    case Spread::LiveRanges:
      return "ranges sorted by their size and their start";
    default:
      return "an interval tree of overlapping ranges";
  }
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string describe_key(const std::vector<std::string>& names, const std::vector<Value>& values) {
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (size_t index = 0; index < names.size(); ++index) {
    parts.push_back(names[index] + " = " + value_text(values[index]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<Value> Table::key_of(const char* row) const {
  std::vector<Value> values;
  values.reserve(code_->key_fields.size());
  for (const size_t field : code_->key_fields) {
    values.push_back(code_->layout.value_of(row, field, view_.origin));
  }
  return values;
}

Error Table::too_many_rows(const char* row, std::string_view count) const {
  const std::string where = code_->key_fields.empty()
                                ? "and no key"
                                : "for the key " + describe_key(code_->key_names, key_of(row));
  const std::string rule = code_->keys_are_unique
                               ? "which breaks its PRIMARY KEY"
                               : fmt::format("but max_fan_out is {}", most_rows_for_key());
  return {ErrorKind::Cardinality,
          fmt::format("{}{} has {} rows {}, {}", code_->keys_are_unique ? "" : "the join with ",
                      code_->alias, count, where, rule),
          {},
          kCureForFanOut};
}

std::string Table::describe() const {
  const std::string size =
      fmt::format("{} of {}", counted(row_count(), "row"), counted(code_->layout.stride, "byte"));
  if (code_->key_fields.empty()) {
    const bool is_plain = access_.spread <= Spread::Linked;
    return fmt::format("{}; {}", is_plain ? "one span" : text_of(access_.spread), size);
  }
  const std::string_view index = access_.finder == Finder::Direct ? "direct index" : "hash index";
  const bool is_in_key_order = access_.finder == Finder::Direct && view_.slots == nullptr;
  return fmt::format("{}, {}; {}, {}{}{}{}{}", index, text_of(access_.spread),
                     counted(key_count(), "key"), size, is_in_key_order ? "; in key order" : "",
                     view_.key_bits != nullptr ? "; a bitmap of its keys" : "",
                     version_order() != nullptr ? "; merged with input in time order" : "",
                     pager_ != nullptr ? "; on disk" : "");
}

}  // namespace tenon::runtime
