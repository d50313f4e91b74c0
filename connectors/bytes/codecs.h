#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace arrow {
class Status;
namespace util {
class Compressor;
class Decompressor;
}  // namespace util
}  // namespace arrow

/// gzip and zstd, by libarrow's codecs.
namespace tenon::io {

enum class Codec { Gzip, Zstd };

/// Throws error[io] for a failure that the data is not to blame for.
void check_codec(const arrow::Status& status);

std::shared_ptr<arrow::util::Decompressor> make_decompressor(Codec codec);

/// Makes gzip members or zstd frames, one after another. Each call appends to `out`.
class Compressor {
 public:
  explicit Compressor(Codec codec) : codec_(codec) {}

  void compress(std::string_view bytes, std::string& out);
  /// Gives all that a reader needs to decompress the bytes so far.
  void flush(std::string& out);
  void end_frame(std::string& out);

 private:
  /// Begins a frame if none is open.
  arrow::util::Compressor& frame();

  Codec codec_;
  std::shared_ptr<arrow::util::Compressor> frame_;
};

}  // namespace tenon::io
