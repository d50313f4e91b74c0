#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/local/outlet.h"
#include "connectors/output.h"

namespace tenon::io {

/// A file, a device, a FIFO or standard output. It buffers nothing. A write may throw
/// OutputStalled.
class OutputFile final : public WritableFile {
 public:
  /// Heeds `path`, `atomic`, `resume_at` and `host.wants_stop`.
  explicit OutputFile(const WriteRequest& request);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;

  bool is_file() const override { return is_file_; }
  bool can_resume() const override { return is_file_ && target_.empty(); }
  bool is_terminal() const override;
  uint64_t length() const override { return length_; }

  void write(std::string_view bytes) override;
  void sync() override;
  void commit() override;

 private:
  void open_path(const WriteRequest& request);
  void open_temporary();
  void give_name();
  [[noreturn]] void fail(std::string_view action) const;

  /// For messages.
  std::string name_;
  int descriptor_ = -1;
  Patience patience_;
  std::optional<Outlet> outlet_;
  bool is_file_ = false;
  uint64_t length_ = 0;
  /// Of an atomic output: the path that it replaces, with links followed.
  std::string target_;
  /// Of an atomic output: its name until then, if it has one.
  std::string temporary_;
};

}  // namespace tenon::io
