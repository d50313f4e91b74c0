#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/filesystems/local/local_file.h"

namespace tenon::io {

/// Bytes of an input, in a file in `$TMPDIR` that has no name, and so nobody else can change.
class TemporaryCopy {
 public:
  /// `name` is that of the input.
  explicit TemporaryCopy(const std::string& name);

  void append(std::string_view bytes);

  const std::shared_ptr<const LocalFile>& file() const { return file_; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::shared_ptr<const LocalFile> file_;
};

}  // namespace tenon::io
