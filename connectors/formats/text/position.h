#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/bytes/text_stream.h"

namespace tenon::io {

/// Stands for some bytes, to tell later whether they have changed.
struct Digest {
  /// The most bytes that a digest covers.
  static constexpr size_t kBytes = 4096;

  uint64_t size = 0;
  uint64_t checksum = 0;

  static Digest of(std::string_view bytes);
  static Digest of_last(std::string_view bytes);
  bool operator==(const Digest& other) const = default;
};

/// A place between two records of one file. It counts the file's text as TextStream gives it.
struct Mark {
  std::string path;
  uint64_t offset = 0;
  uint64_t line = 1;
  /// Of the first bytes, and of those just before the place.
  Digest head;
  Digest tail;
  /// The size on disk, below which the file must not fall.
  uint64_t file_size = 0;
  Encoding encoding = Encoding::Undecided;
  /// For a rotated file that has no header of its own: that of the file before it.
  std::string borrowed_header;
};

/// The marks of the files other than the one being read. A copy is cheap, and never changes.
class Marks {
 public:
  /// Throws error[checkpoint] if `position` did not come from `encode`.
  static Marks decode(std::string_view position);

  /// The position of a source: these marks, with `current` (if any) in place of its file's.
  std::string encode(const Mark* current) const;

  /// Replaces the mark of the same path. One at offset 0 removes it.
  void put(Mark mark);

  /// Sorted by path.
  std::vector<Mark> list() const;

 private:
  /// Copies share one log, which only grows, and each knows how much of it is its own.
  struct Log {
    std::mutex mutex;
    std::vector<Mark> entries;
  };

  std::shared_ptr<Log> log_;
  size_t size_ = 0;
  size_t compact_at_ = 0;
};

}  // namespace tenon::io
