#pragma once

#include <expected>
#include <set>
#include <string>
#include <vector>

#include "connectors/files/sets/file_set.h"

namespace tenon::io {

/// As FileSet::find, but a file that was written a moment ago is first given the time to settle.
std::vector<ListedFile> find_settled(const FileSet& set, const Opening& opening);

/// As Input::look_for_version and Input::identify, for the files of a set.
class FileVersions {
 public:
  /// `opened` are its files as they have just been found, before any was read.
  FileVersions(FileSet set, const std::vector<ListedFile>& opened);

  /// Throws error[io] while a file is missing, or is seen to be unfinished.
  std::string look();
  std::expected<std::string, std::string> identify();

 private:
  FileSet set_;
  std::expected<std::string, std::string> opened_;
  /// The files that had no writer at the last look, each with its status.
  std::set<std::string> finished_;
};

}  // namespace tenon::io
