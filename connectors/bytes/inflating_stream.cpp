#include "connectors/bytes/inflating_stream.h"

#include <new>

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {

class Codec {
 public:
  struct Step {
    size_t consumed = 0;
    size_t produced = 0;
    bool frame_ended = false;
    const char* problem = nullptr;
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;
  virtual Step step(std::string_view input, char* out, size_t room) = 0;
};

namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
/// The parallel zstd tool begins with a frame that holds no data.
constexpr std::string_view kZstdSkippableMagic = "\x50\x2a\x4d\x18";
constexpr size_t kInputBytes = size_t{128} << 10;

class Gzip final : public Codec {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() override { inflateEnd(&stream_); }

  Step step(std::string_view input, char* out, size_t room) override {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    Step step{.consumed = input.size() - stream_.avail_in, .produced = room - stream_.avail_out};
    if (status == Z_STREAM_END) {
      // Files may be joined end to end.
      step.frame_ended = true;
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      step.problem = stream_.msg != nullptr ? stream_.msg : zError(status);
    }
    return step;
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Codec {
 public:
  Zstd() : context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) {
      throw std::bad_alloc();
    }
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  Step step(std::string_view input, char* out, size_t room) override {
    ZSTD_inBuffer from{.src = input.data(), .size = input.size()};
    ZSTD_outBuffer to{.dst = out, .size = room};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    return {.consumed = from.pos,
            .produced = to.pos,
            .frame_ended = status == 0,
            .problem = ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  ZSTD_DCtx* context_;
};

}  // namespace

InflatingStream::InflatingStream(std::unique_ptr<ByteStream> source, std::string name)
    : source_(std::move(source)), name_(std::move(name)) {}

InflatingStream::~InflatingStream() = default;

Got InflatingStream::read(char* out, size_t room) {
  if (!detected_ && !detect()) {
    return {};
  }
  if (codec_) {
    return inflate(out, room);
  }
  return held_.empty() ? source_->read(out, room) : Got{.bytes = take_front(held_, out, room)};
}

bool InflatingStream::skip(uint64_t count) {
  const bool direct = detected_ && !codec_ && held_.empty();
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
    codec_ = std::make_unique<Gzip>();
  } else if (held_.starts_with(kZstdMagic) || held_.starts_with(kZstdSkippableMagic)) {
    compression_ = "zstd";
    codec_ = std::make_unique<Zstd>();
  }
  detected_ = true;
  return true;
}

Got InflatingStream::inflate(char* out, size_t room) {
  while (true) {
    const Codec::Step step = codec_->step(std::string_view(held_).substr(used_), out, room);
    if (step.problem != nullptr) {
      fail(step.problem);
    }
    used_ += step.consumed;
    inside_frame_ = !step.frame_ended && (inside_frame_ || step.consumed > 0);
    if (step.produced > 0) {
      return {.bytes = step.produced};
    }
    if (used_ == held_.size()) {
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
}

void InflatingStream::fail(std::string_view problem) const {
  throw Error(ErrorKind::Input,
              fmt::format("{}: damaged {} data: {}", printable(name_), compression_, problem));
}

}  // namespace tenon::io
