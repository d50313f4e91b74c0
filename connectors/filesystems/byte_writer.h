#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

enum class OutputCompression { None, Gzip, Zstd };

class Compressor;

/// Buffers, and perhaps compresses, the bytes of an output.
class ByteWriter {
 public:
  ByteWriter(std::unique_ptr<WritableFile> file, OutputCompression compression);
  ByteWriter(const ByteWriter&) = delete;
  ByteWriter& operator=(const ByteWriter&) = delete;
  ~ByteWriter();

  const WritableFile& file() const { return *file_; }
  /// Of the file, with what is held for it. A compressor may hold a little more.
  uint64_t length() const { return file_->length() + held_.size(); }
  /// So that even after a power cut, an atomic file is whole or not there.
  void sync_at_finish() { syncs_at_finish_ = true; }

  void write(std::string_view bytes);
  /// Lets a reader see, and decompress, everything so far.
  void flush();
  /// As Sink::sync. It ends the gzip member or the zstd frame, so that another may follow there.
  uint64_t sync();
  void finish();

 private:
  void end_frame();
  void drain();

  std::unique_ptr<WritableFile> file_;
  std::unique_ptr<Compressor> compressor_;
  bool is_in_frame_ = false;
  bool syncs_at_finish_ = false;
  std::string held_;
};

}  // namespace tenon::io
