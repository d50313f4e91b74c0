#include "connectors/files/text/chunk_reader.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/csv/csv_layout.h"
#include "connectors/formats/json/json_layout.h"

namespace tenon::io {
namespace {

/// With its line feed and slack, a chunk just fills a pooled buffer.
constexpr size_t kChunkBytes = (size_t{1} << 20) - Buffer::kSlack - 1;
/// Small enough that the framer finds the bytes still in the cache.
constexpr size_t kReadBytes = size_t{256} << 10;

/// `json` or `csv`, or empty if `text` is too short to tell.
std::string format_of_content(std::string_view text, bool ended) {
  text = trimmed(text);
  const bool array = eat(text, "[");
  text = trimmed(text);
  if (text.empty() && !ended) {
    return {};
  }
  const bool object = eat(text, "{");
  if (array) {
    return object || text.starts_with(']') ? "json" : "csv";
  }
  // A line of CSV may begin with a UUID in braces.
  text = trimmed(text);
  if (object && text.empty() && !ended) {
    return {};
  }
  return object && (text.empty() || text[0] == '"' || text[0] == '}') ? "json" : "csv";
}

bool is_json(std::string_view format) {
  return format.ends_with("json");
}

}  // namespace

void throw_input_changed(std::string_view path, std::string_view change) {
  throw Error(ErrorKind::Checkpoint,
              fmt::format("{} was {} since the checkpoint", printable(path), change), {},
              "put the file back, or remove the checkpoint to start again");
}

ChunkReader::ChunkReader(std::unique_ptr<ByteStream> bytes, const std::string& path,
                         const TextOptions& options, const Schema* declared)
    : text_(std::move(bytes), path, options.encoding),
      options_(options),
      declared_(declared),
      format_(options.format.empty() ? format_of_path(path) : options.format),
      mark_{.path = path} {}

void ChunkReader::succeed(const ChunkReader& earlier) {
  earlier_ = earlier.layout_ ? earlier.layout_ : earlier.earlier_;
  header_ = earlier.header_;
}

std::shared_ptr<Chunk> ChunkReader::next() {
  if (finished_ || (!layout_ && !begin())) {
    return nullptr;
  }
  while (true) {
    if (after_carriage_return_ && size_ > 0) {
      // The chunk before ended between the two halves of a CRLF.
      const uint64_t line = mark_.line;
      drop(pending().starts_with('\n') ? 1 : 0);
      mark_.line = line;
      after_carriage_return_ = false;
    }
    const size_t whole = framer_->scan(pending(), ended_);
    if (whole == 0) {
      check_record_size(size_);
    }
    if (ended_ || (whole > 0 && size_ >= kChunkBytes) || (!read_more() && !ended_)) {
      finished_ = ended_ && whole == 0;
      return whole > 0 ? cut(whole) : nullptr;
    }
  }
}

std::shared_ptr<Chunk> ChunkReader::abandon() {
  finished_ = true;
  if (!layout_ || pending().find_first_not_of(" \t\r\n]") == std::string_view::npos) {
    return nullptr;
  }
  std::shared_ptr<Chunk> chunk = cut(size_);
  chunk->cut_short = true;
  return chunk;
}

Mark ChunkReader::mark() const {
  Mark mark = mark_;
  mark.encoding = text_.encoding();
  return mark;
}

std::string ChunkReader::describe() const {
  std::string words = layout_ ? layout_->describe() : "empty";
  if (text_.encoding() > Encoding::Utf8) {
    words += fmt::format(", {}", name_of(text_.encoding()));
  }
  return text_.compression().empty() ? words : fmt::format("{}, {}", words, text_.compression());
}

/// Whether it got any bytes.
bool ChunkReader::read_more() {
  if (ended_) {
    return false;
  }
  // Past a chunk's size there is one long record: stop just beyond the limit on those.
  const size_t most = size_ < kChunkBytes ? kChunkBytes : limits::kRecordBytes + 2;
  const size_t room = std::min(kReadBytes, most - size_);
  buffer_.reserve(size_ + room + 1, size_);
  const Got got = text_.read(buffer_.data() + size_, room);
  size_ += got.bytes;
  ended_ = got.ended;
  if (format_.empty()) {
    format_ = format_of_content(pending(), ended_ || size_ >= kChunkBytes);
  }
  if (is_json(format_) && size_ > 0) {
    text_.assume(Encoding::Utf8);
  }
  return got.bytes > 0;
}

void ChunkReader::check_record_size(size_t size) const {
  if (size > limits::kRecordBytes) {
    throw Error(ErrorKind::Limit,
                fmt::format("{}, line {}: a record is longer than {} MiB", printable(mark_.path),
                            mark_.line, limits::kRecordBytes >> 20),
                {}, "look there for a quote or a bracket that is never closed");
  }
}

/// Null if more text is needed, or if there is none at all.
std::shared_ptr<const Layout> ChunkReader::find_layout() {
  std::shared_ptr<const Layout> layout;
  while (!layout) {
    // Doubling the sample keeps the time linear however long the first record is.
    const size_t wanted = std::clamp(2 * sniffed_, kChunkBytes, limits::kRecordBytes + 2);
    while (size_ < wanted && read_more()) {
    }
    const bool paused = !ended_ && size_ < wanted;
    if (paused && (size_ == sniffed_ || sniffed_ >= kChunkBytes || format_.empty())) {
      return nullptr;
    }
    if (ended_ && trimmed(pending()).empty()) {
      finished_ = true;
      return nullptr;
    }
    sniffed_ = size_;
    layout = sniff(pending(), paused);
    if (!layout) {
      check_record_size(size_);
    }
  }
  return layout;
}

bool ChunkReader::begin() {
  layout_ = find_layout();
  if (!layout_) {
    return false;
  }
  framer_ = layout_->make_framer();
  if (layout_ == earlier_) {
    mark_.borrowed_header = header_;
  } else {
    header_ = pending().substr(0, layout_->preamble_size());
    drop(header_.size());
  }
  return true;
}

std::shared_ptr<const Layout> ChunkReader::sniff(std::string_view text, bool paused) {
  if (known_ && (text.size() >= known_->preamble_size() || !ended_)) {
    return text.size() >= known_->preamble_size() ? known_ : nullptr;
  }
  const Sample sample{text, ended_, paused, mark_.path, options_, declared_};
  if (earlier_ && earlier_->continues_with(sample)) {
    return earlier_;
  }
  if (const std::string format = columnar_format_of(text); !format.empty()) {
    throw Error(ErrorKind::Input,
                fmt::format("{} holds {} data, not text", printable(mark_.path), format), {},
                fmt::format("decompress it if need be, and say WITH (format = '{}')", format));
  }
  return is_json(format_) ? sniff_json(sample) : sniff_csv(sample, format_ == "tsv" ? '\t' : ',');
}

void ChunkReader::resume(const Mark& mark) {
  resumed_ = true;
  if (mark.encoding <= Encoding::Windows1252) {
    text_.assume(mark.encoding);
  }
  while (size_ < kChunkBytes && read_more()) {
  }
  head_ = pending().substr(0, mark.head.size);
  if (Digest::of(head_) != mark.head) {
    throw_input_changed(mark.path, "replaced");
  }
  mark_.head = mark.head;
  if (!mark.borrowed_header.empty()) {
    header_ = mark_.borrowed_header = mark.borrowed_header;
    layout_ = sniff(header_ + std::string(pending()), true);
  } else {
    // Titles and the header are passed with the records, since the mark's tail may cover them.
    layout_ = find_layout();
    header_ = pending().substr(0, layout_ ? layout_->preamble_size() : 0);
  }
  if (!layout_) {
    throw_input_changed(mark.path, "replaced");
  }
  framer_ = layout_->make_framer();
  move_to(mark);
}

void ChunkReader::move_to(const Mark& mark) {
  const uint64_t tail_begin = mark.offset - mark.tail.size;
  const size_t held = std::min<uint64_t>(tail_begin, size_);
  drop(held);
  if (held < tail_begin && !text_.skip(tail_begin - held)) {
    throw_input_changed(mark.path, "shortened");
  }
  mark_.offset = tail_begin;
  while (size_ <= mark.tail.size && read_more()) {
  }
  const std::string_view tail = pending().substr(0, mark.tail.size);
  if (Digest::of(tail) != mark.tail) {
    throw_input_changed(mark.path, tail.size() < mark.tail.size ? "shortened" : "replaced");
  }
  if (layout_->needs_line_end() && !tail.empty() && !is_line_end(tail.back()) &&
      size_ > tail.size() && !is_line_end(pending()[tail.size()])) {
    throw_input_changed(mark.path, "continued in the middle of its last line");
  }
  drop(tail.size());
  mark_.line = mark.line;
}

void ChunkReader::note_passing(std::string_view text) {
  if (text.empty()) {
    return;
  }
  if (head_.size() < Digest::kBytes && mark_.offset == head_.size()) {
    head_ += text.substr(0, Digest::kBytes - head_.size());
    mark_.head = Digest::of(head_);
  }
  mark_.offset += text.size();
  mark_.line += count_line_ends(text);
  mark_.tail = Digest::of_last(text);
  after_carriage_return_ = text.ends_with('\r');
}

void ChunkReader::drop(size_t count) {
  if (count > 0) {
    note_passing(pending().substr(0, count));
    size_ -= count;
    std::memmove(buffer_.data(), buffer_.data() + count, size_);
  }
}

std::shared_ptr<Chunk> ChunkReader::cut(size_t size) {
  auto chunk = std::make_shared<Chunk>();
  chunk->start = mark();
  note_passing(pending().substr(0, size));
  chunk->start.head = mark_.head;
  chunk->size = size;

  const std::string_view rest = pending().substr(size);
  if (size_ < kReadBytes / 4) {
    // A few live rows should not hold on to a large buffer.
    chunk->bytes = Buffer(size + 1);
    std::memcpy(chunk->bytes.data(), buffer_.data(), size);
  } else {
    chunk->bytes = std::exchange(buffer_, Buffer(std::max(kChunkBytes, rest.size()) + 1));
  }
  std::memmove(buffer_.data(), rest.data(), rest.size());
  size_ = rest.size();
  chunk->bytes.data()[size] = '\n';
  framer_->hand_over(*chunk);
  ++chunks_;
  return chunk;
}

}  // namespace tenon::io
