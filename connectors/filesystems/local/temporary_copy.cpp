#include "connectors/filesystems/local/temporary_copy.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace tenon::io {
namespace {

int open_nameless(const std::string& input) {
  const char* directory = std::getenv("TMPDIR");
  directory = directory != nullptr ? directory : "/tmp";
  std::string name = fmt::format("{}/tenon-XXXXXX", directory);
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw_system_error("make a temporary copy of",
                       fmt::format("{} in {} (TMPDIR)", input, directory));
  }
  unlink(name.c_str());
  return descriptor;
}

}  // namespace

TemporaryCopy::TemporaryCopy(const std::string& name)
    : descriptor_(open_nameless(name)), file_(std::make_shared<LocalFile>(descriptor_, name)) {}

void TemporaryCopy::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      throw_system_error("write a temporary copy of", file_->name() + " in TMPDIR");
    }
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace tenon::io
