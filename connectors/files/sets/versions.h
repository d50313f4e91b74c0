#pragma once

#include <set>
#include <string>

#include "connectors/files/sets/file_set.h"

namespace tenon::io {

/// As Input::look_for_version, for the files of a set.
class FileVersions {
 public:
  explicit FileVersions(FileSet set) : set_(std::move(set)) {}

  /// Throws error[io] while a file is missing, or is seen to be unfinished.
  std::string look();

 private:
  FileSet set_;
  /// The files that had no writer at the last look, each with its status.
  std::set<std::string> finished_;
};

}  // namespace tenon::io
