#pragma once

#include <string>

#include "tools/cli/arguments.h"

namespace tenon::cli {

struct Script {
  std::string sql;
  /// Empty for `-c`.
  std::string path;

  /// Where a path that the script names lies, seen from the working directory.
  std::string resolve(const std::string& named) const;
};

Script load_script(const Arguments& arguments);

}  // namespace tenon::cli
