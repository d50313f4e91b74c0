#include "connectors/files/text/chunk_reader.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

/// Also the largest chunk. With its line feed and slack, that just fills a pooled buffer.
constexpr size_t kSampleBytes = (size_t{1} << 20) - Buffer::kSlack - 1;
/// Small enough that the framer finds the bytes still in the cache.
constexpr size_t kReadBytes = size_t{256} << 10;
/// A reader that waits with less text than this keeps no more memory than that takes.
constexpr size_t kRestingBytes = size_t{8} << 10;

const Format* text_format_of_file(const TextOptions& options, std::string_view path) {
  const Format* format = format_of_file(options, path);
  return format != nullptr && format->text.sniff != nullptr ? format : nullptr;
}

/// The bracket that closes a JSON array is in no chunk.
bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\r\n]") == std::string_view::npos;
}

/// With room for a line feed.
Buffer copy_of(std::string_view text) {
  Buffer copy(text.size() + 1);
  std::ranges::copy(text, copy.data());
  return copy;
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
      format_(text_format_of_file(options, path)),
      mark_{.path = path} {}

std::shared_ptr<Chunk> ChunkReader::next() {
  const size_t chunk_bytes = std::min(portion_.bytes(), kSampleBytes);
  const size_t whole = !finished_ && (layout_ || begin()) ? frame(chunk_bytes) : 0;
  if (whole == 0) {
    rest();
    return nullptr;
  }
  if (keeps_sample_ && chunks_ == 0 && chunk_bytes < kSampleBytes) {
    copy_sample();
  }
  return cut(whole);
}

/// The size of the next chunk, or 0.
size_t ChunkReader::frame(size_t chunk_bytes) {
  window_ = std::max(window_, chunk_bytes);
  while (true) {
    pass_line_feed();
    const std::string_view text = pending().substr(0, window_);
    const bool is_last = ended_ && text.size() == size_;
    const size_t whole = framer_->scan(text, is_last);
    if (whole == 0) {
      check_record_size(text.size());
    }
    if (is_last || (whole > 0 && text.size() >= chunk_bytes)) {
      finished_ = whole == 0;
      return whole;
    }
    if (text.size() == window_) {
      window_ = std::min(2 * window_, limits::kRecordBytes + 2);
    } else if (!read_more() && !ended_) {
      return whole;
    }
  }
}

/// The chunk before may have ended between the two halves of a CRLF.
void ChunkReader::pass_line_feed() {
  if (after_carriage_return_ && size_ > 0) {
    const uint64_t line = mark_.line;
    drop(pending().starts_with('\n') ? 1 : 0);
    mark_.line = line;
    after_carriage_return_ = false;
  }
}

void ChunkReader::copy_sample() {
  std::unique_ptr<Framer> framer = std::exchange(framer_, layout_->make_framer());
  const size_t window = std::exchange(window_, 0);
  auto sample = std::make_shared<Chunk>();
  sample->size = frame(kSampleBytes);
  sample->bytes = copy_of(pending().substr(0, sample->size));
  sample->bytes.data()[sample->size] = '\n';
  framer_->hand_over(*sample);
  sample_ = std::move(sample);
  framer_ = std::move(framer);
  window_ = window;
}

/// Many files may be followed at once, and most of them are idle.
void ChunkReader::rest() {
  if (size_ < kRestingBytes) {
    buffer_ = copy_of(pending());
    begin_ = window_ = 0;
    framer_ = layout_ ? layout_->make_framer() : nullptr;
  }
}

std::shared_ptr<Chunk> ChunkReader::abandon() {
  finished_ = true;
  if (!layout_ || is_blank(pending())) {
    return nullptr;
  }
  std::shared_ptr<Chunk> chunk = cut(size_);
  chunk->cut_short = true;
  return chunk;
}

size_t ChunkReader::held_bytes() const {
  return (is_blank(pending()) ? 0 : size_) + text_.held_bytes();
}

bool ChunkReader::holds_whole_record() const {
  return format_ != nullptr && format_->text.is_whole != nullptr &&
         format_->text.is_whole(pending());
}

Mark ChunkReader::mark() const {
  Mark mark = mark_;
  mark.encoding = text_.encoding();
  return mark;
}

std::string ChunkReader::describe() const {
  std::string words = layout_ ? layout_->describe() : "empty";
  if (text_.encoding() > Encoding::Utf8) {
    words += fmt::format(", {}", text_.encoding_name());
  }
  return text_.compression().empty() ? words : fmt::format("{}, {}", words, text_.compression());
}

/// Whether it got any bytes.
bool ChunkReader::read_more() {
  if (ended_) {
    return false;
  }
  // Past a chunk's size there is one long record: stop just beyond the limit on those.
  const size_t most = size_ < kSampleBytes ? kSampleBytes : limits::kRecordBytes + 2;
  const size_t room = std::min(kReadBytes, most - size_);
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + std::exchange(begin_, 0), size_);
  }
  buffer_.reserve(size_ + room + 1, size_);
  const bool was_undecided = text_.encoding() == Encoding::Undecided;
  const Got got = text_.read(buffer_.data() + size_, room);
  if (was_undecided && text_.encoding() == Encoding::Windows1252) {
    warn_of_code_page();
  }
  size_ += got.bytes;
  ended_ = got.ended;
  if (format_ == nullptr) {
    format_ = text_format_of(pending(), ended_ || size_ >= kSampleBytes);
  }
  if (format_ != nullptr && format_->text.is_unicode && size_ > 0) {
    text_.assume(Encoding::Utf8);
  }
  return got.bytes > 0;
}

void ChunkReader::warn_of_code_page() const {
  options_.warnings->add("code page", mark_.path, [&] {
    return fmt::format(
        "{} is not valid UTF-8, and is read as Windows-1252; name its encoding, as in "
        "WITH (encoding = 'windows-1252'), or 'windows-1250', or 'utf-8' if it is only damaged",
        printable(mark_.path));
  });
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
    const size_t wanted = std::clamp(2 * sniffed_, kSampleBytes, limits::kRecordBytes + 2);
    while (size_ < wanted && read_more()) {
    }
    const bool paused = !ended_ && size_ < wanted;
    if (paused && (size_ == sniffed_ || sniffed_ >= kSampleBytes || format_ == nullptr)) {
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
  if (!mark_.borrows_header) {
    mark_.header = pending().substr(0, layout_->preamble_size());
    drop(mark_.header.size());
  }
  return true;
}

std::shared_ptr<const Layout> ChunkReader::sniff(std::string_view text, bool paused) {
  if (known_ && (text.size() >= known_->preamble_size() || !ended_)) {
    return text.size() >= known_->preamble_size() ? known_ : nullptr;
  }
  const Sample sample{text, ended_, paused, mark_.path, options_, declared_};
  if (!earlier_header_.empty()) {
    // A header that was sniffed before is enough to be sniffed again.
    const Sample header{earlier_header_, true, false, mark_.path, options_, declared_};
    std::shared_ptr<const Layout> earlier = sniff_alone(header);
    if (earlier && earlier->continues_with(sample)) {
      mark_.header = earlier_header_;
      mark_.borrows_header = true;
      return sniff_alone(
          {earlier_header_ + std::string(text), ended_, true, mark_.path, options_, declared_});
    }
  }
  return sniff_alone(sample);
}

std::shared_ptr<const Layout> ChunkReader::sniff_alone(const Sample& sample) const {
  const std::string_view text = sample.text;
  if (const Format* format = columnar_format_of(text)) {
    throw Error(
        ErrorKind::Input,
        fmt::format("{} holds {} data, not text", printable(mark_.path), format->name), {},
        fmt::format("decompress it if need be, and say WITH (format = '{}')", format->name));
  }
  // A borrowed header is sniffed before the file itself need have any text.
  return (format_ != nullptr ? format_ : text_format_of(text, true))->text.sniff(sample);
}

void ChunkReader::resume(const Mark& mark) {
  resumed_ = true;
  if (mark.encoding <= Encoding::Windows1252) {
    text_.assume(mark.encoding);
  }
  if (mark.encoding == Encoding::Windows1252 && options_.encoding.encoding == Encoding::Undecided) {
    warn_of_code_page();
  }
  while (size_ < kSampleBytes && read_more()) {
  }
  head_ = pending().substr(0, mark.head.size);
  if (Digest::of(head_) != mark.head) {
    throw_input_changed(mark.path, "replaced");
  }
  mark_.head = mark.head;
  mark_.opening = mark.opening;
  mark_.borrows_header = mark.borrows_header;
  if (mark.borrows_header) {
    mark_.header = mark.header;
    layout_ = sniff(mark.header + std::string(pending()), true);
  } else {
    // Titles and the header are passed with the records, since the mark's tail may cover them.
    layout_ = find_layout();
    mark_.header = pending().substr(0, layout_ ? layout_->preamble_size() : 0);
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

void ChunkReader::note_opening(uint64_t first_record) {
  // The first line of an array may be no more than its bracket.
  constexpr size_t kLeastBytes = 32;
  const size_t end = head_.find_first_of("\r\n", first_record + kLeastBytes);
  mark_.opening = Digest::of(std::string_view(head_).substr(0, end));
}

void ChunkReader::drop(size_t count) {
  if (count > 0) {
    note_passing(pending().substr(0, count));
    size_ -= count;
    begin_ += count;
  }
}

std::shared_ptr<Chunk> ChunkReader::cut(size_t size) {
  auto chunk = std::make_shared<Chunk>();
  chunk->start = mark();
  note_passing(pending().substr(0, size));
  if (mark_.opening.size == 0) {
    note_opening(chunk->start.offset);
  }
  chunk->start.opening = mark_.opening;
  chunk->start.head = mark_.head;
  chunk->size = size;
  chunk->is_followed = size_ > window_;

  const std::string_view later = pending().substr(size);
  if (begin_ > 0 || size < std::max(kReadBytes / 4, later.size())) {
    // A small chunk should not hold on to a large buffer.
    chunk->bytes = copy_of(pending().substr(0, size));
    begin_ += size;
  } else {
    chunk->bytes = std::exchange(buffer_, Buffer(std::max(kSampleBytes, later.size()) + 1));
    std::ranges::copy(later, buffer_.data());
    chunk->bytes.shrink(size + 1);
  }
  size_ = later.size();
  window_ = 0;
  chunk->bytes.data()[size] = '\n';
  framer_->hand_over(*chunk);
  ++chunks_;
  return chunk;
}

}  // namespace tenon::io
