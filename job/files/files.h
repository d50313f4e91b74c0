#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "connectors/filesystems/local/outlet.h"

/// The plain files of a job. Each failure is error[io], and names the file.
namespace tenon::job {

/// Some editors begin a UTF-8 file with it.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Throws error[io] for `errno`: `cannot ACTION 'PATH': reason`.
[[noreturn]] void throw_io_error(std::string_view action, std::string_view path);

class File {
 public:
  /// `flags` and `mode` are those of open(2).
  File(std::string path, int flags, unsigned mode = 0666);
  /// `-` is standard input.
  static File for_reading(const std::string& path);
  /// Makes the file if need be. A FIFO is awaited with `patience`.
  static File for_appending(const std::string& path, io::Patience& patience);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

  /// Reads what is there, and returns 0 only at the end.
  size_t read_some(std::span<char> buffer);
  /// Fills `buffer`, and returns less only at the end.
  size_t read(std::span<char> buffer);
  /// To a regular file. Any other needs an io::Outlet.
  void write(std::string_view bytes);
  void seek(uint64_t offset);
  void sync();

 private:
  File(int descriptor, std::string name);

  std::string path_;
  int descriptor_;
};

/// Makes the name of a new or renamed file durable.
void sync_folder_of(const std::string& path);

/// Whether `path` exists as a device, a FIFO or the like, which can only be appended to.
bool is_special_file(const std::string& path);

/// Gives a file new contents, so that a reader sees either the old or the new.
void replace_file(const std::string& path, std::string_view contents, io::Patience& patience);

}  // namespace tenon::job
