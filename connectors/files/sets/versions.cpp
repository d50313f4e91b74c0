#include "connectors/files/sets/versions.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/file_times.h"
#include "common/names.h"
#include "connectors/filesystems/local/local_file.h"

namespace tenon::io {
namespace {

std::string state_of_file(const std::string& path, const FileStatus& status) {
  return fmt::format("{} {} {} {} {}", path, status.identity, status.size, status.modified,
                     status.touched);
}

std::chrono::nanoseconds time_to_settle_all(const std::vector<ListedFile>& files) {
  std::chrono::nanoseconds longest{};
  for (const ListedFile& file : files) {
    longest = std::max(longest, time_to_settle(file.status.touched));
  }
  return longest;
}

std::expected<std::string, std::string> identity_of(const std::vector<ListedFile>& files) {
  if (std::ranges::any_of(files, [](const ListedFile& file) { return file.status.deleted; })) {
    return std::unexpected("its file has no name, and so no later run can have it");
  }
  if (time_to_settle_all(files).count() > 0) {
    return std::unexpected("it changed so lately that another change might not show");
  }
  std::set<std::string> states;
  for (const auto& [path, status] : files) {
    states.insert(state_of_file(path, status));
  }
  return fmt::to_string(fmt::join(states, "\n"));
}

}  // namespace

std::vector<ListedFile> find_settled(const FileSet& set, const Opening& opening) {
  std::vector<ListedFile> files = set.find(opening);
  const std::chrono::nanoseconds wait = time_to_settle_all(files);
  if (wait.count() == 0 || wait > kCoarseFileStep) {
    return files;
  }
  std::this_thread::sleep_for(wait);
  return set.find(opening);
}

FileVersions::FileVersions(FileSet set, const std::vector<ListedFile>& opened)
    : set_(std::move(set)), opened_(identity_of(opened)) {}

std::expected<std::string, std::string> FileVersions::identify() try {
  return !opened_ || look() == opened_ ? opened_ : std::unexpected("it changed while it was read");
} catch (const Error& error) {
  return std::unexpected(error.message());
}

std::string FileVersions::look() {
  const std::vector<ListedFile> files = set_.find({});
  std::set<std::string> finished;
  for (const auto& [path, status] : files) {
    std::string state = state_of_file(path, status);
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
