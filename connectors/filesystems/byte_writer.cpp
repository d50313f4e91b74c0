#include "connectors/filesystems/byte_writer.h"

#include <array>
#include <new>
#include <utility>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "common/error.h"

namespace tenon::io {

class Compressor {
 public:
  /// What follows the bytes that are given: more, a point up to which all can be read, or the end.
  enum class Then { More, Flush, End };

  virtual ~Compressor() = default;
  virtual void compress(std::string_view bytes, Then then, std::string& out) = 0;
};

namespace {

constexpr size_t kMostHeld = size_t{64} << 10;
using Block = std::array<char, size_t{32} << 10>;

class GzipCompressor final : public Compressor {
 public:
  GzipCompressor() {
    constexpr int kGzipWindowBits = MAX_WBITS + 16;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, 8, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipCompressor() override { deflateEnd(&stream_); }

  void compress(std::string_view bytes, Then then, std::string& out) override {
    constexpr std::array kFlushes = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH};
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      Block block;
      stream_.next_out = reinterpret_cast<Bytef*>(block.data());
      stream_.avail_out = block.size();
      deflate(&stream_, kFlushes[static_cast<size_t>(then)]);
      out.append(block.data(), block.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
    if (then == Then::End) {
      deflateReset(&stream_);
    }
  }

 private:
  z_stream stream_{};
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() : context_(ZSTD_createCCtx()) {
    if (context_ == nullptr) {
      throw std::bad_alloc();
    }
    ZSTD_CCtx_setParameter(context_, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdCompressor() override { ZSTD_freeCCtx(context_); }

  void compress(std::string_view bytes, Then then, std::string& out) override {
    constexpr std::array kFlushes = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    size_t unwritten = 0;
    do {
      Block block;
      ZSTD_outBuffer output{block.data(), block.size(), 0};
      unwritten =
          ZSTD_compressStream2(context_, &output, &input, kFlushes[static_cast<size_t>(then)]);
      if (ZSTD_isError(unwritten) != 0) {
        throw Error(ErrorKind::Io, std::string("zstd failed: ") + ZSTD_getErrorName(unwritten));
      }
      out.append(block.data(), output.pos);
    } while (input.pos < input.size || (then != Then::More && unwritten > 0));
  }

 private:
  ZSTD_CCtx* context_;
};

}  // namespace

ByteWriter::ByteWriter(std::unique_ptr<WritableFile> file, OutputCompression compression)
    : file_(std::move(file)) {
  if (compression == OutputCompression::Gzip) {
    compressor_ = std::make_unique<GzipCompressor>();
  } else if (compression == OutputCompression::Zstd) {
    compressor_ = std::make_unique<ZstdCompressor>();
  }
  // Even an output without a byte must be a whole compressed file.
  is_in_frame_ = compressor_ && file_->length() == 0;
}

ByteWriter::~ByteWriter() = default;

void ByteWriter::write(std::string_view bytes) {
  if (!compressor_ && bytes.size() >= kMostHeld) {
    drain();
    file_->write(bytes);
    return;
  }
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kMostHeld);
    bytes.remove_prefix(piece.size());
    if (compressor_) {
      compressor_->compress(piece, Compressor::Then::More, held_);
      is_in_frame_ = true;
    } else {
      held_ += piece;
    }
    if (held_.size() >= kMostHeld) {
      drain();
    }
  }
}

void ByteWriter::flush() {
  if (is_in_frame_) {
    compressor_->compress({}, Compressor::Then::Flush, held_);
  }
  drain();
}

uint64_t ByteWriter::sync() {
  end_frame();
  file_->sync();
  return file_->length();
}

void ByteWriter::finish() {
  end_frame();
  file_->commit();
}

void ByteWriter::end_frame() {
  if (std::exchange(is_in_frame_, false)) {
    compressor_->compress({}, Compressor::Then::End, held_);
  }
  drain();
}

void ByteWriter::drain() {
  file_->write(std::exchange(held_, {}));
}

}  // namespace tenon::io
