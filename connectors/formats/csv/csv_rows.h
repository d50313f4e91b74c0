#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/csv/dialect.h"
#include "connectors/formats/text/chunk.h"
#include "connectors/formats/text/field_block.h"

namespace tenon::io {

/// Walks the records of a chunk, passing over the empty ones.
class CsvRows {
 public:
  CsvRows(const Chunk& chunk, size_t begin, const Dialect& dialect);

  /// Moves to the next record. False if there is none.
  bool next() {
    do {
      row_.separators += count_;
      if (row_.separators == last_) {
        count_ = 0;
        return false;
      }
      const uint32_t* end = row_.separators + 1;
      while (text_[*end] == dialect_.delimiter) {
        ++end;
      }
      count_ = end - row_.separators;
    } while (is_passed_over());
    return true;
  }

  /// Fills `rows` and `spans` with the next records, and moves to the last of them, if that takes
  /// no search: the chunk's records all fit and end alike, and these are not empty. Returns how
  /// many.
  size_t take_regular(std::span<FieldRow> rows, RecordSpan* spans);

  FieldRow row() const { return row_; }
  size_t count() const { return count_; }
  RecordSpan span() const { return {row_.separators[0] + 1, row_.separators[count_]}; }

  /// Whether the record has a field for each column, and no value besides.
  bool fits() const {
    return count_ == width_ || (dialect_.null_padding && count_ < width_) ||
           has_only_spare_fields();
  }
  /// The offset of the first row such as `,,` that was passed over.
  std::optional<size_t> first_empty_row() const { return first_empty_row_; }

  /// How many records of the right width there can be from here on.
  size_t most_left() const { return (last_ - row_.separators) / width_; }

 private:
  size_t regular_line_end(const Chunk& chunk) const;
  bool is_passed_over() {
    const bool may_be_empty = count_ != width_ || span().end - span().begin < shortest_;
    return (dialect_.comment != 0 && is_comment()) || (may_be_empty && pass_if_empty());
  }
  bool is_comment() const;
  bool pass_if_empty();
  bool is_blank_from(size_t field) const;
  bool has_only_spare_fields() const;

  const char* text_;
  const Dialect& dialect_;
  size_t width_;
  /// A record of this many bytes has some value.
  size_t shortest_;
  const uint32_t* last_;
  /// How many separators end a record: 2 for CRLF. 0 if the chunk has records of other widths.
  size_t line_end_size_ = 0;
  FieldRow row_;
  size_t count_ = 0;
  std::optional<size_t> first_empty_row_;
};

}  // namespace tenon::io
