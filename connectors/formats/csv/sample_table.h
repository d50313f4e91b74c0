#pragma once

#include <algorithm>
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
  /// `\N`, or a text that the options make NULL: neither a name nor a value.
  bool null = false;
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
  /// Whether every cell could be a name.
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

  /// The commonest width, comments aside; of two as common, the greater.
  size_t usual_width() const;
  size_t widest() const { return std::ranges::max(rows, {}, &SampleRow::width).width(); }
  /// Whether `row` has a word above a column of typed values.
  bool heads_typed_column(size_t row) const;
  /// Whether the row has only gaps, or words such as `NULL`, above the typed columns.
  bool may_be_data_with_gaps(size_t row) const;
  bool is_typed_below(size_t row, size_t column) const;
  /// The share of all rows that stand from `row` on and have its width.
  double regularity(size_t row) const;
  /// The share of cells that are typed.
  double typed_share() const;
};

}  // namespace tenon::io
