#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// Throws error[io] with the text of `errno`: `cannot ACTION PATH: reason`.
[[noreturn]] void throw_system_error(std::string_view action, std::string_view path);

/// Nothing if the file cannot be found; `errno` then says why.
std::optional<FileStatus> local_status(const std::string& path);

/// Whether some process is known to have it open so. Linux tells only the file's owner, and only
/// of the processes of this machine.
bool is_open_for_writing(const std::string& path);

/// It is read by system calls, never mapped: a mapped file that shrinks ends the process.
class LocalFile final : public ReadableFile {
 public:
  /// Takes what the call that opened it returned, and throws if that call failed.
  LocalFile(int descriptor, const std::string& name);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override;

  const std::string& name() const override { return name_; }
  FileStatus status() const override;
  size_t read_at(uint64_t offset, char* out, size_t room) const override;

 private:
  int descriptor_;
  std::string name_;
};

}  // namespace tenon::io
