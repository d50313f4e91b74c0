#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/scheduler/clock.h"

namespace tenon::io {

/// What makes an output a folder of files. Messages name each member by its option in docs/cli.md.
struct FolderOptions {
  std::vector<std::string> partition_by;
  /// In bytes, and in microseconds.
  std::optional<uint64_t> roll_size;
  std::optional<int64_t> roll_age;
  /// The folder may hold files already.
  bool append = false;

  bool is_wanted() const { return !partition_by.empty() || roll_size || roll_age || append; }
  uint64_t size() const { return roll_size.value_or(uint64_t{128} << 20); }
  int64_t age() const { return roll_age.value_or(60 * runtime::kSecond); }
};

}  // namespace tenon::io
