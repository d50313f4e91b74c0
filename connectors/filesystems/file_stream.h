#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/bytes/byte_stream.h"

namespace tenon::io {

/// Throws error[io] with the text of `errno`: `cannot ACTION PATH: reason`.
[[noreturn]] void throw_system_error(std::string_view action, std::string_view path);

struct FileStatus {
  /// Device and inode, which stay with a file when it is renamed.
  std::pair<uint64_t, uint64_t> identity;
  uint64_t size = 0;
  bool regular = false;
  bool directory = false;
  /// It has no name any more.
  bool deleted = false;
};

/// Nothing, with `errno` set, if the file cannot be found.
std::optional<FileStatus> status_of(const std::string& path);

/// The file called `pattern` or, if there is none, the regular files that match it, sorted.
std::vector<std::string> expand_glob(const std::string& pattern);

/// A regular file, read up to a limit so that what is appended meanwhile is not part of it.
class FileStream final : public ByteStream {
 public:
  static constexpr uint64_t kNoLimit = UINT64_MAX;

  /// A file that `grows` pauses at its limit or its end instead of ending there.
  FileStream(std::string path, uint64_t limit, bool grows);
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream() override;

  Got read(char* out, size_t room) override;
  bool skip(uint64_t count) override;

  void lift_limit() { limit_ = kNoLimit; }
  /// Makes the present end of the file the end of the stream.
  void stop_growing() { grows_ = false; }
  /// Whether bytes that were read are gone or changed. The stream gives no more after that.
  bool was_truncated() const { return truncated_; }

  FileStatus status() const;
  uint64_t offset() const { return offset_; }

 private:
  size_t read_at(uint64_t offset, char* out, size_t room) const;
  std::string bytes_before(uint64_t offset) const;

  std::string path_;
  int descriptor_;
  uint64_t limit_;
  bool grows_;
  bool truncated_ = false;
  uint64_t offset_ = 0;
  /// The last bytes read. A file that was emptied and has grown again no longer holds them.
  std::string recent_;
};

}  // namespace tenon::io
