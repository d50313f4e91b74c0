#include "connectors/formats/csv/dialect.h"

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters = lower_ascii(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return letters;
}

}  // namespace

std::optional<Cell> read_cell(std::string_view raw, const Dialect& dialect, Arena& arena) {
  const size_t first = raw.find_first_not_of(' ');
  if (first == std::string_view::npos || dialect.quote == 0 || raw[first] != dialect.quote) {
    return Cell{dialect.trim ? trimmed(raw) : raw};
  }
  std::string_view inner = trimmed(raw).substr(1);
  if (!inner.ends_with(dialect.quote)) {
    return std::nullopt;
  }
  inner.remove_suffix(1);
  const bool has_escape = dialect.escape != 0 && inner.contains(dialect.escape);
  if (!has_escape && !inner.contains(dialect.quote)) {
    return Cell{inner, true};
  }
  char* const begin = arena.allocate(inner.size());
  char* end = begin;
  for (size_t at = 0; at < inner.size(); ++at) {
    const bool is_quote = inner[at] == dialect.quote;
    at += is_quote || (has_escape && inner[at] == dialect.escape) ? 1 : 0;
    if (at == inner.size() || (is_quote && inner[at] != dialect.quote)) {
      return std::nullopt;
    }
    *end++ = inner[at];
  }
  return Cell{{begin, end}, true};
}

bool is_null(const Cell& cell, const Dialect& dialect, bool text_column) {
  const bool may_be_null = !cell.quoted || dialect.quoted_nulls;
  if (text_column) {
    return may_be_null && (dialect.null ? dialect.null.has(cell.text) : cell.text.empty());
  }
  const std::string_view text = trimmed(cell.text);
  return text.empty() || dialect.null.has(text);
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (size_t field = 0; field < names.size(); ++field) {
    exact_.emplace(lower_ascii(names[field]), field);
    if (const auto [entry, added] = loose_.emplace(letters_of(names[field]), field); !added) {
      entry->second.reset();
    }
  }
}

std::optional<size_t> NameIndex::find(std::string_view column) const {
  if (const auto found = exact_.find(lower_ascii(column)); found != exact_.end()) {
    return found->second;
  }
  const auto found = loose_.find(letters_of(column));
  return found == loose_.end() ? std::nullopt : found->second;
}

}  // namespace tenon::io
