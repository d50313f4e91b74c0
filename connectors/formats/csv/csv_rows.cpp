#include "connectors/formats/csv/csv_rows.h"

#include <algorithm>

#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

CsvRows::CsvRows(const Chunk& chunk, size_t begin, const Dialect& dialect)
    : text_(chunk.bytes.data()),
      dialect_(dialect),
      width_(dialect.names.size()),
      shortest_(dialect.quoted_nulls || dialect.trim ? (4 * width_) + 1 : width_),
      last_(&chunk.index().back()) {
  const auto start_after = [](uint32_t separator) { return separator + 1; };
  row_.separators = &*std::ranges::lower_bound(chunk.index(), begin, {}, start_after);
  line_end_size_ = begin == 0 && !chunk.odd_quotes ? regular_line_end(chunk) : 0;
}

/// If line ends stand at every place where records of the right width would have them, and the
/// chunk has no more than those, then all other separators are delimiters.
size_t CsvRows::regular_line_end(const Chunk& chunk) const {
  const size_t size = chunk.text().ends_with("\r\n") ? 2 : 1;
  const size_t step = width_ + size - 1;
  const size_t separators = chunk.index_size - 1;
  if (separators % step != 0 || separators / step * size != chunk.line_end_count) {
    return 0;
  }
  bool regular = true;
  for (const uint32_t* row = row_.separators; row != last_; row += step) {
    const uint32_t end = row[width_];
    regular &= size == 1 ? text_[end] == '\n' : text_[end] == '\r' && text_[end + 1] == '\n';
  }
  return regular ? size : 0;
}

size_t CsvRows::take_regular(std::span<FieldRow> rows, RecordSpan* spans) {
  if (line_end_size_ == 0) {
    return 0;
  }
  const size_t width = width_;
  const size_t shortest = shortest_;
  const size_t step = width + line_end_size_ - 1;
  const uint32_t* row = row_.separators + count_;
  // Past a record, the walk stands between the halves of its CRLF.
  row += (last_ - row) % step;
  const size_t most = std::min<size_t>(rows.size(), (last_ - row) / step);
  size_t taken = 0;
  for (; taken < most && row[width] - row[0] > shortest; ++taken, row += step) {
    rows[taken] = {row};
    spans[taken] = {row[0] + 1, row[width]};
  }
  if (taken > 0) {
    row_ = rows[taken - 1];
    count_ = width;
  }
  return taken;
}

/// See BytewiseFramer. The nothing before a comment on a line of its own is no record either.
bool CsvRows::is_comment() const {
  const auto [begin, end] = span();
  return (begin > 0 && !is_line_end(text_[begin - 1])) ||
         (begin == end && !is_line_end(text_[end]));
}

bool CsvRows::pass_if_empty() {
  const auto [begin, end] = span();
  if (begin > 0 && text_[begin - 1] == '\r' && text_[begin] == '\n' && begin == end) {
    return true;
  }
  const bool is_whole = count_ == width_ || has_only_spare_fields();
  if ((dialect_.keep_empty_rows && is_whole) || !is_blank_from(0)) {
    return false;
  }
  if (count_ == width_ && !first_empty_row_) {
    first_empty_row_ = begin;
  }
  return true;
}

bool CsvRows::is_blank_from(size_t field) const {
  for (; field < count_; ++field) {
    const std::string_view text = trimmed(row_.field(text_, field));
    const bool empty_quotes = dialect_.quoted_nulls && text.size() == 2 &&
                              text[0] == dialect_.quote && text[1] == dialect_.quote;
    if (!text.empty() && !empty_quotes) {
      return false;
    }
  }
  return true;
}

bool CsvRows::has_only_spare_fields() const {
  return dialect_.trailing_delimiter && count_ > width_ && is_blank_from(width_);
}

}  // namespace tenon::io
