#include "connectors/formats/csv/bytewise_framer.h"

#include <algorithm>

#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

size_t BytewiseFramer::scan(std::string_view text, bool ended) {
  for (; at_ < text.size(); ++at_) {
    place_ = after(text);
    check_field_count(index_.size() - whole_count_, path_);
  }
  if (ended && index_[whole_count_ - 1] + 1U < text.size()) {
    index_.push_back(text.size());
    whole_count_ = index_.size();
  }
  return std::min<size_t>(index_[whole_count_ - 1] + 1U, text.size());
}

BytewiseFramer::Place BytewiseFramer::after_quoted(char c) const {
  if (place_ == Place::Escaped) {
    return Place::Quoted;
  }
  if (c == quote_) {
    return Place::AfterQuote;
  }
  return c == escape_ && escape_ != 0 ? Place::Escaped : Place::Quoted;
}

/// Takes in the byte at `at_`.
BytewiseFramer::Place BytewiseFramer::after(std::string_view text) {
  const char c = text[at_];
  if (place_ == Place::Quoted || place_ == Place::Escaped) {
    return after_quoted(c);
  }
  if (is_line_end(c) || (c == delimiter_ && place_ != Place::Comment)) {
    index_.push_back(at_);
    whole_count_ = is_line_end(c) ? index_.size() : whole_count_;
    return Place::FieldStart;
  }
  if (place_ == Place::Comment) {
    return place_;
  }
  if (c == comment_ && comment_ != 0) {
    // As in DuckDB, spaces before a comment belong to the value, if there is one.
    index_.push_back(place_ == Place::FieldStart ? index_.back() + 1U : at_);
    return Place::Comment;
  }
  if (c == quote_ && quote_ != 0 && place_ != Place::Unquoted) {
    return Place::Quoted;
  }
  return c == ' ' && place_ == Place::FieldStart ? place_ : Place::Unquoted;
}

void BytewiseFramer::hand_over(Chunk& chunk) {
  chunk.index_size = whole_count_;
  chunk.index_bytes = Buffer(whole_count_ * sizeof(uint32_t));
  std::ranges::copy(index(), chunk.index_bytes.data<uint32_t>());
  chunk.odd_quotes = true;
  index_.resize(1);
  whole_count_ = 1;
  at_ = 0;
  place_ = Place::FieldStart;
}

std::unique_ptr<FieldFramer> make_field_framer(const Dialect& dialect, std::string path) {
  if (dialect.escape != 0 || dialect.comment != 0) {
    return std::make_unique<BytewiseFramer>(dialect, std::move(path));
  }
  return std::make_unique<CsvFramer>(dialect.delimiter, dialect.quote, std::move(path));
}

}  // namespace tenon::io
