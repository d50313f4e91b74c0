#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "job/files/files.h"

namespace tenon::job {

/// A file of lines that grows through a buffer of bounded size. It may be a FIFO or a device.
class LogFile {
 public:
  /// Keeps the first `length` bytes of an existing file. The patience must outlive it.
  LogFile(const std::string& path, io::Patience& patience, uint64_t length = 0);

  void append(std::string_view line);
  void flush();
  /// Makes all lines durable.
  void sync();
  uint64_t length() const { return length_; }

 private:
  void write(std::string_view bytes);

  File file_;
  io::Outlet outlet_;
  std::string buffer_;
  uint64_t length_;
};

}  // namespace tenon::job
