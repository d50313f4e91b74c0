#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/bytes/byte_stream.h"

namespace arrow::util {
class Decompressor;
}

namespace tenon::io {

/// Undoes gzip or zstd, which it knows by their first bytes. Other bytes pass through.
class InflatingStream final : public ByteStream {
 public:
  /// `name` is for errors.
  InflatingStream(std::unique_ptr<ByteStream> source, std::string name);
  ~InflatingStream() override;

  Got read(char* out, size_t room) override;
  bool skip(uint64_t count) override;

  /// `gzip`, `zstd`, or empty.
  std::string_view compression() const { return compression_; }
  /// Whether compressed data has stopped short of an end.
  bool is_inside_frame() const { return inside_frame_; }
  size_t held_bytes() const { return held_.size() - used_; }

 private:
  bool detect();
  Got inflate(char* out, size_t room);
  /// Decompresses some of what is held, and returns the size of the output.
  size_t step(char* out, size_t room);
  [[noreturn]] void fail(std::string_view problem) const;

  std::unique_ptr<ByteStream> source_;
  std::string name_;
  bool detected_ = false;
  std::string_view compression_;
  std::shared_ptr<arrow::util::Decompressor> decompressor_;
  std::string held_;
  size_t used_ = 0;
  bool inside_frame_ = false;
  /// Otherwise the codec is not asked without new input: zstd takes that for an endless loop.
  bool may_have_output_ = false;
};

}  // namespace tenon::io
