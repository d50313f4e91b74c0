#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// The plain files of the command line. Each failure is error[io], and names the file.
namespace tenon::cli {

/// Some editors begin a UTF-8 file with it.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Throws error[io] for `errno`: `cannot ACTION 'PATH': reason`.
[[noreturn]] void throw_io_error(std::string_view action, std::string_view path);

/// Throws io::OutputClosed if the descriptor is standard output, and its reader has gone.
void write_all(int descriptor, std::string_view bytes, std::string_view name);

/// Keeps a file from taking the number of a standard stream that was closed, and so getting its
/// text. Using such a stream still fails.
void reserve_standard_descriptors();

class File {
 public:
  /// `flags` are those of open(2).
  File(std::string path, int flags);
  /// `-` is standard input.
  static File for_reading(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

  /// Reads what is there, and returns 0 only at the end.
  size_t read_some(std::span<char> buffer);
  /// Fills `buffer`, and returns less only at the end.
  size_t read(std::span<char> buffer);
  void write(std::string_view bytes) { write_all(descriptor_, bytes, path_); }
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
void replace_file(const std::string& path, std::string_view contents);

/// A file of lines that grows through a buffer.
class LogFile {
 public:
  /// Keeps the first `length` bytes of an existing file.
  explicit LogFile(const std::string& path, uint64_t length = 0);

  void append(std::string_view line);
  void flush();
  /// Makes all lines durable, and returns the length of the file.
  uint64_t sync();

 private:
  File file_;
  std::string buffer_;
  uint64_t length_;
};

}  // namespace tenon::cli
