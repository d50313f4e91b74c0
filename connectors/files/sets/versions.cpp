#include "connectors/files/sets/versions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/local_file.h"

namespace tenon::io {

std::string FileVersions::look() {
  const std::vector<ListedFile> files = set_.find({});
  std::set<std::string> finished;
  for (const auto& [path, status] : files) {
    std::string state = fmt::format("{} {} {} {} {}", path, status.identity, status.size,
                                    status.modified, status.touched);
    if (!finished_.contains(state) && !path.contains("://") && is_open_for_writing(path)) {
      throw Error(ErrorKind::Io, fmt::format("{} is still being written ({} bytes so far)",
                                             printable(path), status.size));
    }
    finished.insert(std::move(state));
  }
  finished_ = std::move(finished);
  // A writer begins by cutting its file to nothing, which is no wish for an empty table.
  if (files.size() == 1 && files[0].status.size == 0) {
    throw Error(ErrorKind::Io, "its file is empty");
  }
  return fmt::to_string(fmt::join(finished_, "\n"));
}

}  // namespace tenon::io
