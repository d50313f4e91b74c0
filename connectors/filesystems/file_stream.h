#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "connectors/bytes/byte_stream.h"
#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// A regular file, read up to a limit so that what is appended meanwhile is not part of it.
class FileStream final : public ByteStream {
 public:
  static constexpr uint64_t kNoLimit = UINT64_MAX;

  /// A file that `grows` pauses at its limit or its end instead of ending there.
  /// One that does not, and has a limit, throws error[io] if it is cut or overwritten.
  FileStream(std::shared_ptr<const ReadableFile> file, uint64_t limit, bool grows)
      : file_(std::move(file)), limit_(limit), grows_(grows) {}

  Got read(char* out, size_t room) override;
  bool skip(uint64_t count) override;

  void lift_limit() { limit_ = kNoLimit; }
  /// Whether bytes that were read are gone or changed. The stream gives no more after that.
  bool was_truncated() const { return truncated_; }

  /// The same, but it looks now.
  bool is_intact() const { return !truncated_ && bytes_before(offset_) == recent_; }

  FileStatus status() const { return file_->status(); }
  uint64_t offset() const { return offset_; }

 private:
  std::string bytes_before(uint64_t offset) const;

  std::shared_ptr<const ReadableFile> file_;
  uint64_t limit_;
  bool grows_;
  bool truncated_ = false;
  uint64_t offset_ = 0;
  /// The last bytes read. A file that was emptied and has grown again no longer holds them.
  std::string recent_;
};

}  // namespace tenon::io
