#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/bytes/text_stream.h"
#include "connectors/filesystems/filesystem.h"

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

/// A place between two records of one file, and what the file is known by. It counts the file's
/// text as TextStream gives it.
struct Mark {
  /// Tells the files of one source apart, since a path passes from one to the next. Not saved.
  uint64_t number = 0;
  std::string path;
  uint64_t offset = 0;
  uint64_t line = 1;
  /// Of the text up to about the end of the first record; of the first bytes; and of those just
  /// before the place. A copy that was made early may have only the first.
  Digest opening;
  Digest head;
  Digest tail;
  Encoding encoding = Encoding::Undecided;
  /// What stands before the first record. At offset 0, that of the file that this one replaced.
  std::string header;
  /// The file has none of its own.
  bool borrows_header = false;

  /// As it was last seen.
  FileStatus status;
  /// About how many bytes then lay past the place, and whether it is certain that no record did.
  uint64_t unread = 0;
  bool is_read = false;
  /// It was rotated away before the job began, so none of it is wanted.
  bool is_ignored = false;
  /// It is the copy of a file that was then truncated, perhaps within a record.
  bool is_cut = false;
  /// It no longer has its path.
  bool has_left = false;
};

/// The marks of the files other than the one being read. A copy is cheap, and never changes.
class Marks {
 public:
  /// Throws error[checkpoint] if `position` did not come from `encode`.
  static Marks decode(std::string_view position);

  /// The position of a source: these marks, with `current` (if any) in place of its file's.
  std::string encode(const Mark* current) const;

  /// Replaces the mark of the same number.
  void put(Mark mark);
  void remove(uint64_t number) { put({.number = number}); }

  /// By number.
  std::vector<Mark> list() const;

  /// Whether the files that had been rotated away when the job began are among them.
  bool knows_rotated = false;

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
