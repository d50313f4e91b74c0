#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <vector>

#include "common/column.h"
#include "connectors/formats/lines/digit_words.h"

namespace tenon::io {

/// How rows are spelled as lines of text.
struct LineStyle {
  bool is_json = false;
  /// Of CSV and TSV.
  char delimiter = ',';
  /// Puts `'` before text that a spreadsheet would run.
  bool escape_formulas = false;
  /// With one column, nothing shows a reader which of the usual delimiters is meant.
  bool is_one_column = false;
};

/// Bytes past the end of a cell that its writer may overwrite.
inline constexpr size_t kCellOverrun = 64;

/// Some rows of one column, and the quickest writer that is right for all of them.
struct Cells {
  /// Writes a value that is not NULL, and returns its end.
  using Writer = char* (*)(const Cells& cells, size_t row, char* out);

  /// What `write_cell` does by itself, without calling the writer.
  enum class Shortcut : uint8_t { None, Integers, Hundredths, Text, QuotedText };

  Writer write = nullptr;
  Shortcut shortcut = Shortcut::None;
  /// Of Integers and Hundredths.
  std::vector<uint64_t> words;
  Column column;
  const Type* type = nullptr;
  LineStyle style;
  /// Of Bytes: the offset at which the last row ends.
  int32_t text_end = 0;
  /// No less than the size of all the cells.
  size_t most_bytes = 0;
};

/// Looks at the first `rows` rows of `column`, of which there is at least one.
Cells prepare_cells(const Type& type, Column column, size_t rows, LineStyle style);

/// A copy of this size needs neither a call nor a branch on the length.
inline constexpr int32_t kShortText = 48;
static_assert(kShortText < kCellOverrun);

/// Writes a value that is not NULL, and returns its end.
inline char* write_cell(const Cells& cells, size_t row, char* out) {
  using enum Cells::Shortcut;
  if (cells.shortcut >= Text) {
    const int32_t begin = cells.column.offsets[row];
    const int32_t size = cells.column.offsets[row + 1] - begin;
    if (size > 0 && size <= kShortText && begin <= cells.text_end - kShortText) [[likely]] {
      const size_t quotes = cells.shortcut == QuotedText ? 1 : 0;
      *out = '"';
      std::memcpy(out + quotes, cells.column.values + begin, kShortText);
      out[quotes + size] = '"';
      return out + size + (2 * quotes);
    }
  } else if (cells.shortcut != None && cells.words[row] < kLongWord) {
    uint64_t digits = cells.words[row];
    const bool is_whole = cells.shortcut == Integers;
    out = take_sign(digits, out);
    return is_whole ? write_digits(digits, out) : write_hundredths(digits, out);
  }
  return cells.write(cells, row, out);
}

/// Writes one CSV field, in quotes if it needs them. `out` has room for `2 * text.size() + 3`.
char* write_csv_field(std::string_view text, LineStyle style, char* out);

}  // namespace tenon::io
