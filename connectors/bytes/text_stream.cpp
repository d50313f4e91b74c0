#include "connectors/bytes/text_stream.h"

#include <algorithm>
#include <array>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;

struct ByteOrderMark {
  std::string_view bytes;
  Encoding encoding;
};
constexpr std::array kMarks = {ByteOrderMark{"\xef\xbb\xbf", Encoding::Utf8},
                               ByteOrderMark{"\xff\xfe", Encoding::Utf16Little},
                               ByteOrderMark{"\xfe\xff", Encoding::Utf16Big}};

/// The length of the UTF-8 sequence that `lead` begins, or 0 if it begins none.
size_t sequence_length(char lead) {
  const auto byte = static_cast<uint8_t>(lead);
  if (byte < 0xc2 || byte > 0xf4) {
    return 0;
  }
  return 2 + static_cast<size_t>(byte >= 0xe0) + static_cast<size_t>(byte >= 0xf0);
}

/// Western text has accents between plain letters. Long runs of high bytes are some other code
/// page, which must not be guessed; and well-formed sequences are UTF-8, even beside damage.
Encoding judge(std::string_view bytes, bool ended) {
  constexpr size_t kLongestWesternRun = 3;
  size_t sequences = 0;
  size_t short_runs = 0;
  size_t long_runs = 0;
  while (!(bytes = bytes.substr(ascii_prefix(bytes))).empty()) {
    const size_t run = std::ranges::find_if(bytes, is_ascii) - bytes.begin();
    const size_t length = sequence_length(bytes[0]);
    if (length > 0 && length <= run && is_utf8(bytes.substr(0, length))) {
      ++sequences;
    } else if (run < bytes.size() || run >= length || ended) {
      ++(run > kLongestWesternRun ? long_runs : short_runs);
    }
    bytes.remove_prefix(run);
  }
  if (sequences + short_runs + long_runs == 0) {
    return Encoding::Undecided;
  }
  return short_runs > 10 * (sequences + long_runs) ? Encoding::Windows1252 : Encoding::Utf8;
}

}  // namespace

std::optional<GivenEncoding> parse_encoding(std::string_view name) {
  std::string key = lower_ascii(name);
  std::erase_if(key, [](char c) { return c == '-' || c == '_'; });
  if (key == "utf8" || key == "ascii") {
    return GivenEncoding{Encoding::Utf8};
  }
  if (key == "windows1252" || key == "cp1252" || key == "latin1" || key == "iso88591") {
    return GivenEncoding{Encoding::Windows1252};
  }
  if (key == "utf16" || key == "utf16le" || key == "utf16be") {
    return GivenEncoding{key == "utf16be" ? Encoding::Utf16Big : Encoding::Utf16Little, key};
  }
  if (!Transcoder::knows(name)) {
    return std::nullopt;
  }
  return GivenEncoding{Encoding::Named, lower_ascii(name)};
}

TextStream::TextStream(std::unique_ptr<ByteStream> source, std::string name, GivenEncoding encoding)
    : source_(std::move(source), std::move(name)),
      encoding_(encoding.encoding),
      given_name_(std::move(encoding.name)) {}

std::string_view TextStream::encoding_name() const {
  constexpr std::array kNames = {"utf-8", "utf-8", "windows-1252", "utf-16le", "utf-16be"};
  return encoding_ == Encoding::Named ? std::string_view(given_name_)
                                      : kNames[static_cast<size_t>(encoding_)];
}

size_t TextStream::unit_bytes() const {
  const std::string_view name = encoding_name();
  if (name.starts_with("utf") && name.contains("32")) {
    return 4;
  }
  return name.starts_with("utf-16") || name.starts_with("ucs-2") ? 2 : 1;
}

Got TextStream::read(char* out, size_t room) {
  if (!started_ && !read_byte_order_mark()) {
    return {};
  }
  if (encoding_ == Encoding::Undecided) {
    const Got got = read_ascii(out, room);
    if (got.bytes > 0 || held_.empty() || !decide()) {
      return got;
    }
  }
  if (encoding_ != Encoding::Utf8) {
    return read_converted(out, room);
  }
  return held_.empty() ? source_.read(out, room) : Got{.bytes = take_front(held_, out, room)};
}

bool TextStream::skip(uint64_t count) {
  if (!started_ || encoding_ > Encoding::Utf8) {
    return ByteStream::skip(count);
  }
  const size_t held = std::min<uint64_t>(count, held_.size());
  held_.erase(0, held);
  return source_.skip(count - held);
}

void TextStream::assume(Encoding encoding) {
  if (encoding_ == Encoding::Undecided) {
    encoding_ = encoding;
  }
}

bool TextStream::read_byte_order_mark() {
  const bool ended = top_up(source_, held_, 3);
  const auto unsure = [&](const ByteOrderMark& mark) { return may_become(held_, mark.bytes); };
  if (!ended && (held_.size() < 2 || std::ranges::any_of(kMarks, unsure))) {
    return false;
  }
  started_ = true;
  // The mark of UTF-32 begins as that of UTF-16 does.
  if (unit_bytes() == 4) {
    return true;
  }
  for (const ByteOrderMark& mark : kMarks) {
    if (held_.starts_with(mark.bytes)) {
      held_.erase(0, mark.bytes.size());
      encoding_ = mark.encoding;
      return true;
    }
  }
  if (held_.size() >= 2 && (held_[0] == '\0') != (held_[1] == '\0')) {
    // That name leaves the byte order open.
    encoding_ = given_name_ == "utf16" ? Encoding::Undecided : encoding_;
    assume(held_[0] == '\0' ? Encoding::Utf16Big : Encoding::Utf16Little);
  }
  return true;
}

Got TextStream::read_ascii(char* out, size_t room) {
  if (!held_.empty()) {
    return {.bytes = take_front(held_, out, std::min(room, ascii_prefix(held_)))};
  }
  Got got = source_.read(out, room);
  const size_t plain = ascii_prefix({out, got.bytes});
  held_.assign(out + plain, out + got.bytes);
  got.bytes = plain;
  return got;
}

bool TextStream::decide() {
  const bool ended = top_up(source_, held_, kBlockBytes);
  encoding_ = judge(std::string_view(held_).substr(0, kBlockBytes), ended);
  return encoding_ != Encoding::Undecided;
}

Got TextStream::read_converted(char* out, size_t room) {
  bool ended = false;
  if (converted_.empty()) {
    ended = top_up(source_, held_, kBlockBytes);
    const bool is_start = !transcoder_;
    if (is_start) {
      transcoder_.emplace(encoding_name(), unit_bytes(), encoding_ == Encoding::Windows1252);
    }
    held_.erase(0, transcoder_->convert(held_, ended, converted_));
    if (is_start && converted_.starts_with(kMarks[0].bytes)) {
      converted_.erase(0, kMarks[0].bytes.size());
    }
  }
  const size_t count = take_front(converted_, out, room);
  return {.bytes = count, .ended = ended && count == 0};
}

}  // namespace tenon::io
