#include "job/checkpoint/checkpoint_store.h"

#include <cerrno>
#include <filesystem>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/error.h"

namespace tenon::job {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCheckpointName = "checkpoint";
constexpr const char* kNextName = "checkpoint.next";
constexpr const char* kTemporaryName = "checkpoint.tmp";
constexpr const char* kStartName = "started";
constexpr const char* kMoveName = "moved";
constexpr const char* kJobName = "name";
constexpr const char* kLockName = "lock";
constexpr const char* kStoresName = "rocksdb";
/// A checkpoint holds the reference data.
constexpr unsigned kPrivate = 0600;

fs::path made_folder(const std::string& folder) {
  std::error_code failure;
  if (fs::create_directories(folder, failure)) {
    fs::permissions(folder, fs::perms::owner_all, failure);
    sync_folder_of(fs::canonical(folder));
  }
  if (failure) {
    throw Error(ErrorKind::Io,
                fmt::format("cannot make the folder '{}': {}", folder, failure.message()));
  }
  return folder;
}

void rename_durably(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) {
    throw_io_error("replace", to);
  }
  sync_folder_of(to);
}

std::optional<std::string> contents_of(const std::string& path) {
  std::error_code missing;
  const uintmax_t size = fs::file_size(path, missing);
  if (missing) {
    return std::nullopt;
  }
  std::string text(size, '\0');
  text.resize(File(path, O_RDONLY).read(text));
  return text;
}

}  // namespace

CheckpointStore::CheckpointStore(const BoundJob& job)
    : folder_(job.spec.checkpoint),
      path_(fs::path(folder_) / kCheckpointName),
      next_path_(fs::path(folder_) / kNextName),
      temporary_path_(fs::path(folder_) / kTemporaryName),
      start_path_(fs::path(folder_) / kStartName),
      move_path_(fs::path(folder_) / kMoveName),
      lock_(made_folder(folder_) / kLockName, O_RDWR | O_CREAT, kPrivate),
      stores_(job.open_snapshot_stores(fs::path(folder_) / kStoresName)) {
  // The kernel drops this lock however the process ends, so none is ever stale.
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throw_io_error("lock", lock_.path());
    }
    throw Error(ErrorKind::Checkpoint,
                fmt::format("'{}' is locked: it is in use by another tenon process", folder_), {},
                "stop that process, or give this job a folder of its own");
  }
  ::unlink(temporary_path_.c_str());
}

std::vector<std::string> CheckpointStore::files_in(const std::string& folder) {
  const fs::path base(folder);
  return {base / kCheckpointName, base / kTemporaryName, base / kStartName, base / kMoveName,
          base / kJobName,        base / kLockName,      base / kNextName};
}

bool CheckpointStore::has_checkpoint() const {
  // One that is there but cannot be read must fail the restore, not start the job afresh.
  std::error_code ignored;
  return fs::symlink_status(path_, ignored).type() != fs::file_type::not_found;
}

std::chrono::nanoseconds CheckpointStore::age() const {
  // The restore reports a file that cannot be read.
  std::error_code failure;
  const fs::file_time_type written = fs::last_write_time(path_, failure);
  return failure ? std::chrono::nanoseconds() : fs::file_time_type::clock::now() - written;
}

bool CheckpointStore::has_next() const {
  std::error_code ignored;
  return fs::symlink_status(next_path_, ignored).type() != fs::file_type::not_found;
}

void CheckpointStore::read(const std::function<void(const runtime::CheckpointSource&)>& take,
                           Which which) const {
  File file(which == Which::Next ? next_path_ : path_, O_RDONLY);
  try {
    take([&](std::span<char> buffer) { return file.read(buffer); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Checkpoint) {
      throw;
    }
    throw Error(ErrorKind::Checkpoint, fmt::format("'{}': {}", file.path(), error.message()), {},
                fmt::format("to start the job again from the beginning, remove '{}'", folder_));
  }
}

void CheckpointStore::begin_save(const runtime::Engine& engine, std::string_view note) const {
  write_temporary([&](File& file) {
    engine.begin_save([&](std::string_view bytes) { file.write(bytes); }, note);
  });
}

void CheckpointStore::finish_save(const runtime::Engine& engine) const {
  engine.finish_save();
  rename_temporary(path_);
  forget_previous();
}

void CheckpointStore::finish_save(const runtime::Engine& engine,
                                  const std::function<void()>& commit) const {
  engine.finish_save();
  rename_temporary(next_path_);
  commit();
  promote_next();
  forget_previous();
}

void CheckpointStore::promote_next() const {
  rename_durably(next_path_, path_);
}

void CheckpointStore::discard_next() const {
  if (::unlink(next_path_.c_str()) != 0) {
    throw_io_error("remove", next_path_);
  }
  sync_folder_of(path_);
}

void CheckpointStore::forget_previous() const {
  stores_.tidy_up();
  // So that removing the checkpoint starts the job afresh.
  ::unlink(start_path_.c_str());
  ::unlink(move_path_.c_str());
}

std::optional<std::string> CheckpointStore::start_mark() const {
  return contents_of(start_path_);
}

void CheckpointStore::mark_start(std::string_view text) const {
  replace(start_path_, [&](File& file) { file.write(text); });
}

std::optional<std::string> CheckpointStore::move_mark() const {
  return contents_of(move_path_);
}

void CheckpointStore::mark_move(std::string_view text) const {
  replace(move_path_, [&](File& file) { file.write(text); });
}

std::string CheckpointStore::job_name() const {
  const std::string path = fs::path(folder_) / kJobName;
  std::string name = contents_of(path).value_or("");
  // It becomes part of a path, so one that was damaged counts as none.
  if (name.empty() || name.find_first_not_of("0123456789abcdef") != std::string::npos) {
    std::random_device random;
    name = fmt::format("{:08x}{:08x}", random(), random());
    replace(path, [&](File& file) { file.write(name); });
  }
  return name;
}

void CheckpointStore::replace(const std::string& path,
                              const std::function<void(File&)>& fill) const {
  write_temporary(fill);
  rename_temporary(path);
}

void CheckpointStore::write_temporary(const std::function<void(File&)>& fill) const {
  try {
    File file(temporary_path_, O_WRONLY | O_CREAT | O_TRUNC, kPrivate);
    fill(file);
  } catch (...) {
    ::unlink(temporary_path_.c_str());
    throw;
  }
}

void CheckpointStore::rename_temporary(const std::string& path) const {
  File(temporary_path_, O_RDONLY).sync();
  rename_durably(temporary_path_, path);
}

}  // namespace tenon::job
