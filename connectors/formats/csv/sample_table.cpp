#include "connectors/formats/csv/sample_table.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/csv/csv_framer.h"
#include "connectors/formats/csv/dialect.h"

namespace tenon::io {
namespace {

constexpr size_t kMostRows = 128;
/// Rows are added past this many bytes only until there are a few.
constexpr size_t kUsualBytes = size_t{64} << 10;
constexpr size_t kFewRows = 16;

bool is_typed(std::string_view text) {
  constexpr size_t kLongestTyped = 64;
  return text.size() <= kLongestTyped &&
         (same_name(text, "true") || same_name(text, "false") || read_number(text, '.') ||
          read_number(text, ',') || read_moment(text));
}

SampleCell sample_cell(std::string_view raw, const Dialect& dialect, Arena& arena) {
  const std::optional<Cell> sound = read_cell(raw, dialect, arena);
  const Cell cell = sound.value_or(Cell{raw});
  const std::string_view text = trimmed(cell.text);
  return {.text = std::string(text),
          .quoted = cell.quoted,
          .runaway = !sound && std::ranges::any_of(raw, is_line_end),
          .space_before = raw.starts_with(' '),
          .space_after = raw.ends_with(' '),
          .typed = is_typed(text),
          .null = !text.empty() && (text == "\\N" || dialect.null.has(text))};
}

std::vector<SampleRow> rows_of(std::string_view text, std::span<const uint32_t> index, size_t base,
                               const Dialect& dialect) {
  std::vector<SampleRow> rows;
  Arena arena;
  SampleRow row{.begin = base};
  for (size_t i = 1; i < index.size() && rows.size() < kMostRows; ++i) {
    const uint32_t begin = index[i - 1] + 1;
    const SampleCell& cell =
        row.cells.emplace_back(sample_cell(text.substr(begin, index[i] - begin), dialect, arena));
    row.filled += cell.text.empty() ? 0 : 1;
    if (index[i] < text.size() && text[index[i]] == dialect.delimiter) {
      continue;
    }
    const bool has_comment = index[i] < text.size() && !is_line_end(text[index[i]]);
    i += has_comment ? 1 : 0;
    i += text.substr(index[i]).starts_with("\r\n") ? 1 : 0;
    const size_t end = base + std::min<size_t>(index[i] + 1, text.size());
    const bool blank = row.filled == 0;
    if (!blank) {
      row.end = end;
      rows.push_back(std::move(row));
    }
    row = {.begin = end, .after_blank = blank && !has_comment};
    if (rows.size() >= kFewRows && end - base > kUsualBytes) {
      break;
    }
  }
  return rows;
}

}  // namespace

bool SampleRow::is_words() const {
  return std::ranges::none_of(cells,
                              [](const SampleCell& cell) { return cell.typed || cell.null; });
}

std::vector<std::string> SampleRow::names() const {
  std::vector<std::string> names;
  names.reserve(cells.size());
  for (const SampleCell& cell : cells) {
    if (cell.text.empty()) {
      names.push_back(fmt::format("column{}", names.size()));
    } else {
      names.push_back(is_utf8(cell.text) ? cell.text : printable(cell.text));
    }
  }
  return distinct_names(names);
}

SampleTable SampleTable::split(const Sample& sample, size_t begin, char delimiter) {
  Dialect dialect = Dialect::plain(sample.options, delimiter);
  dialect.null = sample.options.null;
  const std::string_view all = sample.text.substr(begin);
  const std::unique_ptr<FieldFramer> framer = make_field_framer(dialect, std::string(sample.path));
  SampleTable table{.delimiter = delimiter};
  for (size_t size = kUsualBytes;; size *= 4) {
    const std::string_view text = all.substr(0, size);
    framer->scan(text, sample.ended && text.size() == all.size());
    table.rows = rows_of(text, framer->index(), begin, dialect);
    if (table.rows.size() >= kFewRows || text.size() == all.size()) {
      return table;
    }
  }
}

size_t SampleTable::usual_width() const {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> best;
  for (const SampleRow& row : rows) {
    best = std::max(best, {row.is_comment() ? 0 : ++counts[row.width()], row.width()});
  }
  return best.second;
}

bool SampleTable::is_typed_below(size_t row, size_t column) const {
  size_t typed = 0;
  size_t words = 0;
  for (const SampleRow& below : std::span(rows).subspan(row + 1)) {
    if (below.width() == rows[row].width() && !below.cells[column].text.empty() &&
        !below.cells[column].null) {
      ++(below.cells[column].typed ? typed : words);
    }
  }
  // A few words may be bad values, or a total's label.
  return typed > 0 && words <= typed / 8;
}

bool SampleTable::heads_typed_column(size_t row) const {
  for (size_t column = 0; column < rows[row].width(); ++column) {
    const SampleCell& cell = rows[row].cells[column];
    if (!cell.typed && !cell.null && !cell.text.empty() && is_typed_below(row, column)) {
      return true;
    }
  }
  return false;
}

bool SampleTable::may_be_data_with_gaps(size_t row) const {
  bool has_gap = false;
  for (size_t column = 0; column < rows[row].width(); ++column) {
    const std::string& text = rows[row].cells[column].text;
    if (!is_typed_below(row, column)) {
      continue;
    }
    if (!text.empty() && !looks_like_null(text)) {
      return false;
    }
    // pandas and R leave their first column without a name.
    has_gap |= column > 0 || !text.empty();
  }
  return has_gap;
}

double SampleTable::regularity(size_t row) const {
  const auto regular =
      std::ranges::count(std::span(rows).subspan(row), rows[row].width(), &SampleRow::width);
  return static_cast<double>(regular) / static_cast<double>(rows.size());
}

double SampleTable::typed_share() const {
  double typed = 0;
  double all = 0;
  for (const SampleRow& row : rows) {
    typed += static_cast<double>(std::ranges::count(row.cells, true, &SampleCell::typed));
    all += static_cast<double>(row.width());
  }
  return typed / all;
}

}  // namespace tenon::io
