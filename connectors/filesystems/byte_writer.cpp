#include "connectors/filesystems/byte_writer.h"

#include <utility>

#include "connectors/bytes/codecs.h"

namespace tenon::io {
namespace {

constexpr size_t kMostHeld = size_t{64} << 10;

}  // namespace

ByteWriter::ByteWriter(std::unique_ptr<WritableFile> file, OutputCompression compression)
    : file_(std::move(file)) {
  if (compression == OutputCompression::Gzip) {
    compressor_ = std::make_unique<Compressor>(Codec::Gzip);
  } else if (compression == OutputCompression::Zstd) {
    compressor_ = std::make_unique<Compressor>(Codec::Zstd);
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
      compressor_->compress(piece, held_);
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
    compressor_->flush(held_);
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
  if (syncs_at_finish_) {
    file_->sync();
  }
  file_->commit();
}

void ByteWriter::end_frame() {
  if (std::exchange(is_in_frame_, false)) {
    compressor_->end_frame(held_);
  }
  drain();
}

void ByteWriter::drain() {
  file_->write(std::exchange(held_, {}));
}

}  // namespace tenon::io
