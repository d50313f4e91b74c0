#include "connectors/formats/json/json_framers.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

size_t LineFramer::scan(std::string_view text, bool ended) {
  for (size_t at = text.size(); at > scanned_; --at) {
    if (is_line_end(text[at - 1])) {
      whole_ = at;
      break;
    }
  }
  scanned_ = text.size();
  return ended ? text.size() : whole_;
}

size_t ValueFramer::scan(std::string_view text, bool ended) {
  while (at_ < text.size()) {
    begin_ ? scan_inside(text) : scan_between(text[at_]);
  }
  if (ended && begin_) {
    ended_inside_ = true;
    end_record(text.size());
  }
  if (ended && array_ && index_.empty() && !closed_ && !ended_inside_) {
    throw Error(ErrorKind::Input, fmt::format("{}: the JSON array is never closed, so the file may "
                                              "have been cut short",
                                              printable(path_)));
  }
  return index_.empty() ? 0 : index_.back();
}

void ValueFramer::scan_between(char c) {
  if (array_ && (c == ']' || c == '[')) {
    closed_ = c == ']';
  } else if (!is_space(c) && c != ',') {
    begin_ = at_;
    in_string_ = c == '"';
    depth_ = c == '{' || c == '[' ? 1 : 0;
  }
  ++at_;
}

void ValueFramer::scan_inside(std::string_view text) {
  size_t at = at_;
  for (; at < text.size() && begin_; ++at) {
    const char c = text[at];
    if (in_string_) {
      // A line end is never part of a string, so a stray quote does not reach the next line.
      at += c == '\\' ? 1 : 0;
      in_string_ = c != '"' && c != '\n';
    } else if (depth_ == 0 && (c == ',' || c == ']' || is_line_end(c))) {
      end_record(at--);
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      ++depth_;
    } else if ((c == '}' || c == ']') && depth_ > 0) {
      if (--depth_ == 0) {
        end_record(at + 1);
      }
    }
  }
  at_ = at;
}

void ValueFramer::end_record(size_t end) {
  index_.push_back(*std::exchange(begin_, std::nullopt));
  index_.push_back(end);
}

void ValueFramer::hand_over(Chunk& chunk) {
  chunk.index_size = index_.size();
  chunk.index_bytes = Buffer(index_.size() * sizeof(uint32_t));
  std::ranges::copy(index_, chunk.index_bytes.data<uint32_t>());
  index_.clear();
  at_ = 0;
  begin_.reset();
  closed_ = false;
}

JsonRecords::JsonRecords(const Chunk& chunk, size_t begin)
    : text_(chunk.text()),
      index_(chunk.index()),
      indexed_(chunk.index_size > 0),
      at_(begin),
      has_carriage_return_(!indexed_ && text_.contains('\r')) {
  // One record may end just where the next begins, so round up to a beginning.
  const size_t passed = std::ranges::lower_bound(index_, begin) - index_.begin();
  index_ = index_.subspan(passed + (passed % 2));
}

std::optional<RecordSpan> JsonRecords::next() {
  if (indexed_) {
    if (index_.empty()) {
      return std::nullopt;
    }
    const RecordSpan span{index_[0], index_[1]};
    index_ = index_.subspan(2);
    return span;
  }
  while (at_ < text_.size()) {
    const char* const begin = text_.data() + at_;
    // A line feed follows the text, so both searches succeed.
    const char* const end =
        has_carriage_return_
            ? std::find_if(begin, text_.end(), is_line_end)
            : static_cast<const char*>(std::memchr(begin, '\n', text_.size() + 1 - at_));
    const RecordSpan span{static_cast<uint32_t>(at_), static_cast<uint32_t>(end - text_.data())};
    at_ = span.end + 1;
    if (*begin == '{' || !trimmed({begin, end}).empty()) {
      return span;
    }
  }
  return std::nullopt;
}

// Flattened, because an optional that is returned through memory stalls its reader.
[[gnu::flatten]] void JsonRecords::append_next(size_t count, std::vector<RecordSpan>& spans) {
  for (; count > 0; --count) {
    const std::optional<RecordSpan> span = next();
    if (!span) {
      return;
    }
    spans.push_back({span->begin, span->end});
  }
}

}  // namespace tenon::io
