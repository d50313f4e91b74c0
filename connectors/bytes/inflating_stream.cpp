#include "connectors/bytes/inflating_stream.h"

#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <zstd_errors.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/bytes/codecs.h"

namespace tenon::io {

namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
/// The parallel zstd tool begins with a frame that holds no data.
constexpr std::string_view kZstdSkippableMagic = "\x50\x2a\x4d\x18";
constexpr size_t kInputBytes = size_t{128} << 10;

/// What zlib or zstd said, without libarrow's words before it.
std::string_view reason_in(std::string_view message) {
  const size_t colon = message.find(": ");
  return colon == std::string_view::npos ? message : message.substr(colon + 2);
}

}  // namespace

InflatingStream::InflatingStream(std::unique_ptr<ByteStream> source, std::string name)
    : source_(std::move(source)), name_(std::move(name)) {}

InflatingStream::~InflatingStream() = default;

Got InflatingStream::read(char* out, size_t room) {
  if (!detected_ && !detect()) {
    return {};
  }
  if (decompressor_) {
    return inflate(out, room);
  }
  return held_.empty() ? source_->read(out, room) : Got{.bytes = take_front(held_, out, room)};
}

bool InflatingStream::skip(uint64_t count) {
  const bool direct = detected_ && !decompressor_ && held_.empty();
  return direct ? source_->skip(count) : ByteStream::skip(count);
}

bool InflatingStream::detect() {
  const bool ended = top_up(*source_, held_, kZstdMagic.size());
  if (!ended && (may_become(held_, kGzipMagic) || may_become(held_, kZstdMagic) ||
                 may_become(held_, kZstdSkippableMagic))) {
    return false;
  }
  if (held_.starts_with(kGzipMagic)) {
    compression_ = "gzip";
    decompressor_ = make_decompressor(Codec::Gzip);
  } else if (held_.starts_with(kZstdMagic) || held_.starts_with(kZstdSkippableMagic)) {
    compression_ = "zstd";
    decompressor_ = make_decompressor(Codec::Zstd);
  }
  detected_ = true;
  return true;
}

Got InflatingStream::inflate(char* out, size_t room) {
  while (true) {
    if (used_ < held_.size() || may_have_output_) {
      if (const size_t produced = step(out, room)) {
        return {.bytes = produced};
      }
      continue;
    }
    held_.clear();
    used_ = 0;
    const bool ended = top_up(*source_, held_, kInputBytes);
    if (held_.empty() && ended && inside_frame_) {
      fail("it is cut short");
    }
    if (held_.empty()) {
      return {.ended = ended};
    }
  }
}

size_t InflatingStream::step(char* out, size_t room) {
  const auto result = decompressor_->Decompress(
      static_cast<int64_t>(held_.size() - used_), reinterpret_cast<uint8_t*>(held_.data() + used_),
      static_cast<int64_t>(room), reinterpret_cast<uint8_t*>(out));
  if (!result.ok()) {
    fail(reason_in(result.status().message()));
  }
  used_ += result->bytes_read;
  inside_frame_ = !decompressor_->IsFinished();
  may_have_output_ = inside_frame_ && result->bytes_written > 0;
  if (!inside_frame_) {
    // Files may be joined end to end.
    check_codec(decompressor_->Reset());
  }
  return result->bytes_written;
}

void InflatingStream::fail(std::string_view problem) const {
  if (problem == ZSTD_getErrorString(ZSTD_error_frameParameter_windowTooLarge)) {
    throw Error(ErrorKind::Limit,
                fmt::format("{}: its zstd window is too large for memory_limit", printable(name_)),
                {}, "raise the limit, or decompress it first with zstd -d --long=31");
  }
  throw Error(ErrorKind::Input,
              fmt::format("{}: damaged {} data: {}", printable(name_), compression_, problem));
}

}  // namespace tenon::io
