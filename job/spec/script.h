#pragma once

#include <string>

namespace tenon::job {

struct Script {
  std::string sql;
  /// Empty if it comes from no file.
  std::string path;

  /// Where a path that the script names lies, seen from the working directory.
  std::string resolve(const std::string& named) const;
};

/// `-` is standard input.
Script read_script(const std::string& path);

}  // namespace tenon::job
