#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/text/chunk.h"

namespace tenon::io {

struct SampleCell {
  /// Without quotes or padding.
  std::string text;
  bool quoted = false;
  /// Its quote is not closed where it should be, so it has swallowed the lines below.
  bool runaway = false;
  bool space_before = false;
  bool space_after = false;
  /// A number, a date, `true` or `false`: something that is seldom a column's name.
  bool typed = false;
};

struct SampleRow {
  std::vector<SampleCell> cells;
  /// Offsets in the sample; `end` is past the line end.
  size_t begin = 0;
  size_t end = 0;
  /// How many cells are not empty.
  size_t filled = 0;
  bool after_blank = false;

  size_t width() const { return cells.size(); }
  bool is_comment() const { return !cells[0].quoted && cells[0].text.starts_with('#'); }
  /// Whether no cell is typed.
  bool is_words() const;
  /// The cells as column names: none empty, none repeated.
  std::vector<std::string> names() const;
};

/// The first records of a file, as one delimiter would split them. Blank ones are left out.
struct SampleTable {
  char delimiter = ',';
  std::vector<SampleRow> rows;

  /// Splits the sample from offset `begin`.
  static SampleTable split(const Sample& sample, size_t begin, char delimiter);

  /// The commonest width; of two as common, the greater.
  size_t usual_width() const;
  /// Whether `row` has a word above a column of typed values.
  bool heads_typed_column(size_t row) const;
  /// The share of all rows that stand from `row` on and have its width.
  double regularity(size_t row) const;
  /// The share of cells that are typed.
  double typed_share() const;
};

}  // namespace tenon::io
