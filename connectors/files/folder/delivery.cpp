#include "connectors/files/folder/delivery.h"

#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

/// It has another extension, since some readers look into hidden folders.
std::string pending_name(const std::string& name) {
  return name.substr(name.rfind('/') + 1) + ".pending";
}

void move_into(const OutputFolder& folder, const OutputFolder& pending, const std::string& name) {
  folder.filesystem().rename(pending.path_of(pending_name(name)), folder.prepare(name));
}

/// For a run that has failed already, and so has another error to report.
bool try_to_remove(const FileSystem& filesystem, const std::string& path) {
  try {
    filesystem.remove(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// The files of an unfinished output that readers can see. It removes them unless they are kept.
class ShownFiles {
 public:
  ShownFiles(OutputFolder folder, const Host& host)
      : folder_(std::move(folder)), warn_(host.warn) {}
  ShownFiles(const ShownFiles&) = delete;
  ShownFiles& operator=(const ShownFiles&) = delete;
  ~ShownFiles() {
    while (!names_.empty() && try_to_remove(folder_.filesystem(), folder_.path_of(names_.back()))) {
      names_.pop_back();
    }
    if (!names_.empty()) {
      warn_(fmt::format("{} holds a part of the result, which could not be removed: {} and {} more",
                        printable(folder_.path()), printable(names_.front()), names_.size() - 1));
    }
  }

  void add(const std::string& name) { names_.push_back(name); }
  void keep() { names_.clear(); }

 private:
  OutputFolder folder_;
  std::function<void(std::string_view message)> warn_;
  std::vector<std::string> names_;
};

/// A hidden folder that ends with the run.
class ScratchFolder : public OutputFolder {
 public:
  ScratchFolder(const FileSystem& filesystem, const std::filesystem::path& parent,
                const std::string& run)
      : OutputFolder(filesystem, parent / fmt::format(".tenon-{}.tmp", run)) {
    filesystem.make_folder(path());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { try_to_remove(filesystem(), path()); }
};

class AtOnce final : public Delivery {
 public:
  explicit AtOnce(OutputFolder folder) : folder_(std::move(folder)) {
    folder_.filesystem().make_folder(folder_.path());
  }

  std::string place_for(const std::string& name) override { return folder_.prepare(name); }
  void add(const std::string& name) override { unsynced_.push_back(name); }
  void sync() override { folder_.sync(std::exchange(unsynced_, {})); }
  void finish() override { sync(); }

 private:
  OutputFolder folder_;
  std::vector<std::string> unsynced_;
};

/// Builds the folder beside its place, so that one rename shows all of it.
class AsNewFolder final : public Delivery {
 public:
  AsNewFolder(const OutputFolder& folder, const std::string& run)
      : target_(folder.path()),
        scratch_(folder.filesystem(), std::filesystem::path(target_).parent_path(), run) {}

  std::string place_for(const std::string& name) override { return scratch_.prepare(name); }
  void add(const std::string& /*name*/) override {}
  void finish() override { scratch_.filesystem().rename(scratch_.path(), target_); }

 private:
  std::string target_;
  ScratchFolder scratch_;
};

/// A folder that exists stays, since it may be a mount point, or have an owner and permissions.
class IntoExistingFolder final : public Delivery {
 public:
  IntoExistingFolder(const OutputFolder& folder, const std::string& run, bool may_hold_files,
                     const Host& host)
      : folder_(folder),
        may_hold_files_(may_hold_files),
        scratch_(folder.filesystem(), folder.path(), run),
        shown_(folder, host) {}

  std::string place_for(const std::string& name) override {
    return scratch_.path_of(pending_name(name));
  }
  void add(const std::string& name) override { names_.push_back(name); }

  void finish() override {
    // Another job may have filled it meanwhile.
    if (!may_hold_files_) {
      folder_.check_is_empty();
    }
    for (const std::string& name : names_) {
      move_into(folder_, scratch_, name);
      shown_.add(name);
    }
    shown_.keep();
  }

 private:
  OutputFolder folder_;
  bool may_hold_files_;
  ScratchFolder scratch_;
  ShownFiles shown_;
  std::vector<std::string> names_;
};

/// Without a rename the files cannot appear together, so Hadoop's marker says when all are there.
class WithSuccessMarker final : public Delivery {
 public:
  WithSuccessMarker(const OutputFolder& folder, const Host& host)
      : folder_(folder), host_(host), shown_(folder, host) {}

  std::string place_for(const std::string& name) override { return folder_.prepare(name); }
  void add(const std::string& name) override { shown_.add(name); }

  void finish() override {
    folder_.filesystem().create({.path = folder_.prepare("_SUCCESS"), .host = host_})->commit();
    shown_.keep();
  }

 private:
  OutputFolder folder_;
  Host host_;
  ShownFiles shown_;
};

/// It never removes a file: even a checkpoint that failed may have become the newest one.
class AtCheckpoints final : public Delivery {
 public:
  AtCheckpoints(const OutputFolder& folder, const std::string& job)
      : folder_(folder), pending_(folder.pending_of(job)) {}

  std::string place_for(const std::string& name) override {
    return pending_.path_of(pending_name(name));
  }
  void add(const std::string& name) override { names_.push_back(name); }

  void sync() override {
    if (!names_.empty()) {
      folder_.filesystem().sync_folder(pending_.path());
    }
  }

  std::vector<std::string> pending() const override { return names_; }

  void release_pending(size_t count) override {
    const std::span released = std::span(names_).first(count);
    for (const std::string& name : released) {
      move_into(folder_, pending_, name);
    }
    // The next checkpoint forgets these files, so no power cut may take them back.
    folder_.sync(released);
    names_.erase(names_.begin(), names_.begin() + std::ssize(released));
  }

 private:
  OutputFolder folder_;
  OutputFolder pending_;
  std::vector<std::string> names_;
};

}  // namespace

std::string OutputFolder::prepare(const std::string& name) const {
  std::string path = path_of(name);
  filesystem_->make_folder(path.substr(0, path.rfind('/')));
  return path;
}

void OutputFolder::sync(std::span<const std::string> names) const {
  std::set<std::string> folders;
  for (const std::string& name : names) {
    folders.insert({"..", "."});
    for (size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
      folders.insert(name.substr(0, end));
    }
  }
  for (const std::string& folder : folders) {
    filesystem_->sync_folder(path_of(folder));
  }
}

void OutputFolder::check_is_empty() const {
  const Listing listing = filesystem_->list(literal_pattern(path_) + "/**");
  if (!listing.files.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("the --output folder '{}' holds files already, such as '{}'",
                            printable(path_), printable(listing.files.front().path)),
                {}, "remove it or name another; --append adds to what it holds");
  }
}

OutputFolder OutputFolder::pending_of(const std::string& job) const {
  return {*filesystem_, path_of(".tenon-" + job)};
}

std::unique_ptr<Delivery> deliver_at_once(const OutputFolder& folder) {
  return std::make_unique<AtOnce>(folder);
}

std::unique_ptr<Delivery> deliver_at_end(const OutputFolder& folder, const std::string& run,
                                         bool may_hold_files, const Host& host) {
  if (!folder.filesystem().can_rename()) {
    return std::make_unique<WithSuccessMarker>(folder, host);
  }
  if (folder.filesystem().status(folder.path())) {
    return std::make_unique<IntoExistingFolder>(folder, run, may_hold_files, host);
  }
  return std::make_unique<AsNewFolder>(folder, run);
}

std::unique_ptr<Delivery> deliver_at_checkpoints(const OutputFolder& folder,
                                                 const std::string& job) {
  return std::make_unique<AtCheckpoints>(folder, job);
}

void recover_pending(const OutputFolder& folder, const std::string& job,
                     std::span<const std::string> covered) {
  const FileSystem& filesystem = folder.filesystem();
  const OutputFolder pending = folder.pending_of(job);
  filesystem.make_folder(pending.path());
  filesystem.sync_folder(folder.path());
  filesystem.sync_folder(folder.path_of(".."));
  for (const std::string& name : covered) {
    // One that is not there was released, and a reader may have taken it away since.
    if (filesystem.status(pending.path_of(pending_name(name)))) {
      move_into(folder, pending, name);
    }
  }
  folder.sync(covered);
  const Listing uncovered = filesystem.list(literal_pattern(pending.path()) + "/{*,.tenon-*}");
  if (!uncovered.problems.empty()) {
    throw Error(ErrorKind::Io, uncovered.problems.front());
  }
  for (const ListedFile& file : uncovered.files) {
    filesystem.remove(file.path);
  }
}

}  // namespace tenon::io
