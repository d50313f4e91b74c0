#include "connectors/files/sets/versions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/local_file.h"

namespace tenon::io {

void FileVersions::check_finished(const ListedFile& file) {
  const bool may_have_writer = unfinished_.erase(file.path) > 0 || file.status.is_fresh();
  if (may_have_writer && is_open_for_writing(file.path)) {
    unfinished_.insert(file.path);
    throw Error(ErrorKind::Io, fmt::format("{} is still being written ({} bytes so far)",
                                           printable(file.path), file.status.size));
  }
}

std::string FileVersions::look() {
  const std::vector<ListedFile> files = set_.find({});
  std::string version;
  for (const ListedFile& file : files) {
    check_finished(file);
    const FileStatus& status = file.status;
    version += fmt::format("{} {} {} {} {}\n", file.path, status.identity, status.size,
                           status.modified, status.touched);
  }
  // A writer begins by cutting its file to nothing, which is no wish for an empty table.
  if (files.size() == 1 && files[0].status.size == 0) {
    throw Error(ErrorKind::Io, "its file is empty");
  }
  return version;
}

}  // namespace tenon::io
