#include "job/inputs/printed_columns.h"

#include <fmt/format.h>

#include "binder/binder.h"
#include "common/error.h"

namespace tenon::job {
namespace {

/// `text` up to the first comma or closing bracket outside its own brackets and quotes.
std::string_view leading_type(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    is_quoted ^= text[i] == '"';
    if (is_quoted) {
      continue;
    }
    if (depth == 0 && (text[i] == ',' || text[i] == ')')) {
      return text.substr(0, i);
    }
    depth += (text[i] == '(' ? 1 : 0) - (text[i] == ')' ? 1 : 0);
  }
  return {};
}

/// Its name ends at the first space that a type follows.
std::optional<Field> take_printed_column(std::string_view& rest) {
  for (size_t space = rest.find(' '); space != rest.npos; space = rest.find(' ', space + 1)) {
    const std::string_view name = leading_type(rest.substr(space + 1));
    if (const std::optional<Type> type = declared_type(name); type && type->name() == name) {
      Field column{std::string(rest.substr(0, space)), *type};
      rest.remove_prefix(space + 1 + name.size());
      rest.remove_prefix(rest.starts_with(", ") ? 2 : 0);
      return column;
    }
  }
  return std::nullopt;
}

}  // namespace

/// The binder is the one reader of type names.
std::optional<Type> declared_type(std::string_view name) {
  try {
    const std::string sql = fmt::format("CREATE TABLE t (c {}); SELECT 1 FROM t", name);
    return bind_script(sql).relations.at(0).columns.at(0).type;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_end_of_columns(std::string_view rest) {
  return rest.starts_with(')') || rest.starts_with("PRIMARY KEY ") ||
         rest.starts_with("WATERMARK ");
}

std::optional<Schema> read_printed_columns(std::string_view rest) {
  Schema columns;
  while (!is_end_of_columns(rest)) {
    std::optional<Field> column = take_printed_column(rest);
    if (!column) {
      return std::nullopt;
    }
    columns.push_back(std::move(*column));
  }
  return columns;
}

}  // namespace tenon::job
