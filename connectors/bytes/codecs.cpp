#include "connectors/bytes/codecs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include <arrow/util/compression.h>
#include <zstd.h>

#include "common/budget.h"
#include "common/error.h"

namespace tenon::io {
namespace {

constexpr int kFastestLevel = 1;
constexpr int64_t kPackedBlockBytes = 32 << 10;

template <typename T>
T checked(arrow::Result<T> result) {
  check_codec(result.status());
  return std::move(result).ValueUnsafe();
}

std::unique_ptr<arrow::util::Codec> make_codec(Codec codec) {
  if (codec == Codec::Gzip) {
    return checked(arrow::util::Codec::Create(arrow::Compression::GZIP, kFastestLevel));
  }
  arrow::util::ZstdCodecOptions options;
  options.compression_level = kFastestLevel;
  options.compression_context_params = {{ZSTD_c_checksumFlag, 1}};
  // `zstd --long` writes frames whose window, which the reader holds, is past the usual 128 MiB.
  const int affordable = static_cast<int>(std::bit_width(Account::current().room() / 2)) - 1;
  options.decompression_context_params = {{ZSTD_d_windowLogMax, std::clamp(affordable, 27, 31)}};
  return checked(arrow::util::Codec::Create(arrow::Compression::ZSTD, options));
}

/// Lets `step` fill a block, appends what it wrote to `out`, and gives its result.
template <typename Step>
auto append_block(std::string& out, const Step& step) {
  std::array<uint8_t, kPackedBlockBytes> block;
  const auto result = checked(step(block.data()));
  out.append(reinterpret_cast<const char*>(block.data()), result.bytes_written);
  return result;
}

}  // namespace

void check_codec(const arrow::Status& status) {
  if (!status.ok()) {
    throw Error(ErrorKind::Io, status.message());
  }
}

std::shared_ptr<arrow::util::Decompressor> make_decompressor(Codec codec) {
  return checked(make_codec(codec)->MakeDecompressor());
}

arrow::util::Compressor& Compressor::frame() {
  if (!frame_) {
    frame_ = checked(make_codec(codec_)->MakeCompressor());
  }
  return *frame_;
}

void Compressor::compress(std::string_view bytes, std::string& out) {
  const auto step = [&](uint8_t* block) {
    return frame().Compress(std::ssize(bytes), reinterpret_cast<const uint8_t*>(bytes.data()),
                            kPackedBlockBytes, block);
  };
  while (!bytes.empty()) {
    bytes.remove_prefix(append_block(out, step).bytes_read);
  }
}

void Compressor::flush(std::string& out) {
  const auto step = [this](uint8_t* block) { return frame().Flush(kPackedBlockBytes, block); };
  while (append_block(out, step).should_retry) {
  }
}

void Compressor::end_frame(std::string& out) {
  const auto step = [this](uint8_t* block) { return frame().End(kPackedBlockBytes, block); };
  while (append_block(out, step).should_retry) {
  }
  frame_ = nullptr;
}

}  // namespace tenon::io
