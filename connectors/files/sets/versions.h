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
  void check_finished(const ListedFile& file);

  FileSet set_;
  /// Those that had a writer at the last look.
  std::set<std::string> unfinished_;
};

}  // namespace tenon::io
