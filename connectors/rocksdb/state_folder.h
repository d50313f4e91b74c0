#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

namespace tenon::io {

/// Where the stores of a job lie. It touches nothing until it is asked for a place.
class StateFolder {
 public:
  /// A lasting folder is the job's alone, and its snapshots outlive it. Any other is made within
  /// `path`, or within `$TMPDIR` if that is empty, and removed at the end.
  StateFolder(std::string path, bool is_lasting);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  /// A folder for a database, which is made empty.
  std::filesystem::path clear_place(const std::string& name);
  void remove_place(const std::string& name) const;
  std::filesystem::path snapshot_path(uint64_t name);
  /// Fills a place with the files of a snapshot. Throws error[checkpoint] if that is missing.
  void copy_snapshot(uint64_t name, const std::filesystem::path& place);
  /// Removes every snapshot but this one.
  void keep_only(std::optional<uint64_t> name);

 private:
  const std::filesystem::path& root();
  void make_temporary();

  std::filesystem::path path_;
  bool is_lasting_;
  std::once_flag made_;
  /// Of a temporary folder, which it locks to show that it is in use.
  int descriptor_ = -1;
};

}  // namespace tenon::io
