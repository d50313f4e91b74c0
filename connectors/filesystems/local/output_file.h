#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/output.h"

namespace tenon::io {

/// Where an output's bytes go: a file, a device, a FIFO or standard output. It buffers nothing.
/// Failures are error[io], or OutputClosed if the reader of a pipe has gone.
class OutputFile {
 public:
  /// Heeds `path`, `atomic` and `resume_at`.
  explicit OutputFile(const WriteRequest& request);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without `commit`, an atomic output leaves no trace.
  ~OutputFile();

  /// Whether it is a regular file that was opened by name.
  bool is_file() const { return is_file_; }
  /// Whether it is a regular file that grows in place.
  bool can_resume() const { return is_file_ && target_.empty(); }
  bool is_terminal() const;
  uint64_t length() const { return length_; }

  void write(std::string_view bytes);
  /// Makes all that was written durable.
  void sync();
  /// Closes the file, and puts an atomic one in its place.
  void commit();

 private:
  void open_path(const WriteRequest& request);
  void open_temporary();
  void give_name();
  [[noreturn]] void fail(std::string_view action) const;

  /// For messages.
  std::string name_;
  int descriptor_ = -1;
  bool is_file_ = false;
  uint64_t length_ = 0;
  /// Of an atomic output: the path that it replaces, with links followed.
  std::string target_;
  /// Of an atomic output: its name until then, if it has one.
  std::string temporary_;
};

}  // namespace tenon::io
