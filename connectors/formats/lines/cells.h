#pragma once

#include <cstddef>
#include <string_view>

#include "common/column.h"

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

  Writer write = nullptr;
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

/// Writes one CSV field, in quotes if it needs them. `out` has room for `2 * text.size() + 3`.
char* write_csv_field(std::string_view text, LineStyle style, char* out);

}  // namespace tenon::io
