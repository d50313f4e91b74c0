#include "connectors/rocksdb/state_folder.h"

#include <cstdlib>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"

namespace tenon::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = "tenon-state-";
constexpr std::string_view kSnapshotPrefix = "snapshot-";
/// It is made once the folder is locked, so an unlocked folder that has it was left by a crash.
constexpr const char* kClaimName = "claimed";

void check_done(std::error_code failure, std::string_view action, const fs::path& path) {
  if (failure) {
    throw Error(ErrorKind::Io,
                fmt::format("cannot {} '{}': {}", action, path.string(), failure.message()));
  }
}

void check_call(bool has_worked, std::string_view action, const fs::path& path) {
  check_done({has_worked ? 0 : errno, std::system_category()}, action, path);
}

int open_folder(const fs::path& path) {
  return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// The entries of a folder whose names begin so.
std::vector<fs::path> entries_of(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> found;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    if (entry->path().filename().string().starts_with(prefix)) {
      found.push_back(entry->path());
    }
  }
  return found;
}

void remove_if_abandoned(const fs::path& folder) {
  const int descriptor = open_folder(folder);
  struct stat claim{};
  if (descriptor >= 0 && ::fstatat(descriptor, kClaimName, &claim, AT_SYMLINK_NOFOLLOW) == 0 &&
      claim.st_uid == ::geteuid() && ::flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
  ::close(descriptor);
}

}  // namespace

StateFolder::StateFolder(std::string path, bool is_lasting)
    : path_(std::move(path)), is_lasting_(is_lasting) {}

StateFolder::~StateFolder() {
  if (descriptor_ >= 0) {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    ::close(descriptor_);
  }
}

void StateFolder::make_temporary() {
  for (const fs::path& folder : entries_of(path_, kTemporaryPrefix)) {
    remove_if_abandoned(folder);
  }
  std::string name = path_ / fmt::format("{}XXXXXX", kTemporaryPrefix);
  check_call(::mkdtemp(name.data()) != nullptr, "make a folder for the state in", path_);
  path_ = name;
  descriptor_ = open_folder(path_);
  check_call(descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX) == 0, "lock", path_);
  ::close(::openat(descriptor_, kClaimName, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR));
}

const fs::path& StateFolder::root() {
  std::call_once(made_, [this] {
    if (path_.empty()) {
      const char* const temporary = std::getenv("TMPDIR");
      path_ = temporary != nullptr ? temporary : "/tmp";
    } else {
      std::error_code failure;
      // It holds the reference data.
      if (fs::create_directories(path_, failure)) {
        fs::permissions(path_, fs::perms::owner_all, failure);
      }
      check_done(failure, "make the folder", path_);
    }
    if (!is_lasting_) {
      make_temporary();
    }
  });
  return path_;
}

fs::path StateFolder::clear_place(const std::string& name) {
  fs::path place = root() / name;
  std::error_code failure;
  fs::remove_all(place, failure);
  check_done(failure, "remove", place);
  fs::create_directory(place, failure);
  check_done(failure, "make the folder", place);
  return place;
}

void StateFolder::remove_place(const std::string& name) const {
  if (is_lasting_) {
    std::error_code ignored;
    fs::remove_all(path_ / name, ignored);
  }
}

fs::path StateFolder::snapshot_path(uint64_t name) {
  return root() / fmt::format("{}{:016x}", kSnapshotPrefix, name);
}

void StateFolder::copy_snapshot(uint64_t name, const fs::path& place) {
  const fs::path snapshot = snapshot_path(name);
  const std::vector<fs::path> files = entries_of(snapshot, "");
  if (files.empty()) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("its state is missing: there is none in '{}'", snapshot.string()));
  }
  for (const fs::path& file : files) {
    // Sorted files never change, so they are shared where the filesystem has links.
    const fs::path copy = place / file.filename();
    if (file.extension() != ".sst" || ::link(file.c_str(), copy.c_str()) != 0) {
      std::error_code failure;
      fs::copy_file(file, copy, failure);
      check_done(failure, "copy", file);
    }
  }
}

void StateFolder::keep_only(std::optional<uint64_t> name) {
  if (!is_lasting_ && descriptor_ < 0) {
    return;
  }
  for (const fs::path& snapshot : entries_of(path_, kSnapshotPrefix)) {
    if (!name || snapshot != snapshot_path(*name)) {
      std::error_code ignored;
      fs::remove_all(snapshot, ignored);
    }
  }
}

}  // namespace tenon::io
