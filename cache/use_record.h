#pragma once

#include <span>
#include <string>

#include <sys/stat.h>

#include "cache/own_files.h"

namespace tenon::cache {

/// A small file beside an entry. Its time is that of the last use, and its text says in which state
/// the entry last passed its checksum.
///
/// Summing a gigabyte takes as long as all the rest of a start. So a large entry is spared that
/// while nothing can have changed it: nobody has written to it, the machine has not been started
/// again, and no page of it has to come from the disk.
class UseRecord {
 public:
  /// `mapped` is the whole entry, of which nothing has been read yet.
  UseRecord(const std::string& stem, const struct stat& entry, std::span<char> mapped);

  bool vouches() const { return vouches_; }
  /// For an entry that is known to be whole.
  void note_use() const;

 private:
  Descriptor file_;
  /// Empty if the entry is to be checked at each use.
  std::string state_;
  bool vouches_ = false;
};

}  // namespace tenon::cache
