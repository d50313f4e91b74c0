#include "connectors/formats/avro/block_codec.h"

#include <bit>

#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <zlib.h>

#include "connectors/formats/avro/wire.h"
#include "connectors/formats/columnar/libarrow.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io::avro {
namespace {

constexpr size_t kInflatedAtOnce = size_t{64} << 10;
/// Snappy's densest element gives 64 bytes for 3.
constexpr size_t kMostSnappyRatio = 22;

const uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

void check_block_size(size_t size) {
  if (size > limits::kRecordBytes) {
    throw Damage(fmt::format("a block holds more than {} MiB", limits::kRecordBytes >> 20));
  }
}

}  // namespace

BlockCodec::BlockCodec(std::string_view name) : name_(name) {
  using arrow::Compression;
  if (name == "deflate") {
    arrow::util::GZipCodecOptions options;
    options.gzip_format = arrow::util::GZipFormat::DEFLATE;
    options.compression_level = Z_BEST_SPEED;
    codec_ = take(arrow::util::Codec::Create(Compression::GZIP, options));
  } else if (name == "snappy") {
    codec_ = take(arrow::util::Codec::Create(Compression::SNAPPY));
  } else if (name == "zstandard") {
    codec_ = take(arrow::util::Codec::Create(Compression::ZSTD));
  } else if (name == "bzip2") {
    codec_ = take(arrow::util::Codec::Create(Compression::BZ2));
  } else if (name != "null") {
    throw Damage(fmt::format("its codec {} is none of null, deflate, snappy, zstandard and bzip2",
                             excerpt(name)));
  }
}

std::string_view BlockCodec::decompress(std::string_view block, Buffer& room) const {
  if (!codec_) {
    return block;
  }
  return name_ == "snappy" ? unsnap(block, room) : inflate(block, room);
}

std::string_view BlockCodec::inflate(std::string_view block, Buffer& room) const {
  const std::shared_ptr<arrow::util::Decompressor> stream = take(codec_->MakeDecompressor());
  size_t size = 0;
  // What follows the end is ignored: some writers leave a part of zlib's checksum there.
  while (!stream->IsFinished()) {
    room.reserve(size + kInflatedAtOnce, size);
    const auto step = take(stream->Decompress(std::ssize(block), unsigned_bytes(block),
                                              kInflatedAtOnce, room.data<uint8_t>() + size));
    if (step.bytes_read == 0 && step.bytes_written == 0 && !stream->IsFinished()) {
      throw Damage("a compressed block is cut short");
    }
    block.remove_prefix(step.bytes_read);
    size += step.bytes_written;
    check_block_size(size);
  }
  return {room.data(), size};
}

std::string_view BlockCodec::unsnap(std::string_view block, Buffer& room) const {
  Cursor in(block);
  const std::string_view packed = in.take(block.size() - sizeof(uint32_t));
  // It begins with its size, which is written as a long is, but without the zigzag.
  const int64_t zigzag = Cursor(packed).read_long();
  const size_t size = (static_cast<uint64_t>(zigzag) << 1) ^ static_cast<uint64_t>(zigzag >> 63);
  if (size > kMostSnappyRatio * packed.size()) {
    throw Damage("a compressed block declares more bytes than it can hold");
  }
  check_block_size(size);
  room.reserve(size, 0);
  take(codec_->Decompress(std::ssize(packed), unsigned_bytes(packed), static_cast<int64_t>(size),
                          room.data<uint8_t>()));
  if (crc32_z(0, room.data<uint8_t>(), size) != std::byteswap(in.read_raw<uint32_t>())) {
    throw Damage("the checksum of a block is wrong");
  }
  return {room.data(), size};
}

std::string BlockCodec::compress(std::string_view rows) const {
  std::string block(codec_->MaxCompressedLen(std::ssize(rows), unsigned_bytes(rows)), '\0');
  block.resize(take(codec_->Compress(std::ssize(rows), unsigned_bytes(rows), std::ssize(block),
                                     reinterpret_cast<uint8_t*>(block.data()))));
  return block;
}

}  // namespace tenon::io::avro
