#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::io {

/// How far one columnar file has been read.
struct FileProgress {
  std::string path;
  /// Of the first `size` bytes, which were all that it had.
  uint64_t fingerprint = 0;
  uint64_t size = 0;
  uint64_t rows = 0;
  bool is_done = false;
  /// As in its status. Renaming keeps it, and writing the same rows again does not.
  int64_t modified = 0;
};

/// A place in the files, from which a later run can resume. A copy is cheap, and never changes.
class ScanPosition {
 public:
  /// Throws error[checkpoint] if `bytes` did not come from `encode`.
  static std::vector<FileProgress> decode(std::string_view bytes);
  std::string encode() const;

  /// Makes `current` one of the earlier files.
  void keep_current();
  /// Takes these for the earlier files.
  void reset(const std::vector<FileProgress>& files);

  /// Its path is empty between files.
  FileProgress current;

 private:
  struct Link;
  std::shared_ptr<const Link> earlier_;
};

/// What the first release saved: a file by its place, and one fingerprint of all up to it.
struct FirstScanPosition {
  size_t file = 0;
  uint64_t row = 0;
  uint64_t fingerprint = 0;
};

/// False if `bytes` are of another version.
bool decode_first_version(std::string_view bytes, FirstScanPosition& position);

}  // namespace tenon::io
