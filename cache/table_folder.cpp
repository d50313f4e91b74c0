#include "cache/table_folder.h"

#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "cache/entry_file.h"
#include "cache/sweep.h"

namespace tenon::cache {
namespace {

/// The right to make an entry: a lock on one byte of the user's lock file. It ends with the
/// process.
class Claim {
 public:
  Claim(const std::string& folder, const std::string& name)
      : file_(open_own(folder + "/" + user_prefix() + "lock", O_RDWR | O_CREAT)),
        place_(std::stoll(name.substr(0, kDigitsOfPlace), nullptr, 16)) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  /// Closing would not do, as a child of `fork` may hold the file too.
  ~Claim() { set(F_UNLCK); }

  /// Where there are no locks, everyone has the right.
  bool take() { return set(F_WRLCK) || (errno != EAGAIN && errno != EACCES); }

 private:
  static constexpr size_t kDigitsOfPlace = 15;

  bool set(short type) {
    struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = place_, .l_len = 1};
    return fcntl(file_.get(), F_OFD_SETLK, &range) == 0;
  }

  Descriptor file_;
  off_t place_;
};

class FolderDraft final : public TableStore::Draft {
 public:
  FolderDraft(TableStore& store, std::string folder, std::string stem, std::string version,
              std::unique_ptr<Claim> claim)
      : store_(store),
        folder_(std::move(folder)),
        stem_(std::move(stem)),
        version_(std::move(version)),
        claim_(std::move(claim)) {}

  bool write(std::string_view bytes) override {
    return attempt([&] { writer().write(bytes); });
  }

  bool commit() override {
    return attempt([&] {
      writer().commit(version_);
      sweep(folder_);
    });
  }

 private:
  EntryWriter& writer() { return writer_ ? *writer_ : writer_.emplace(stem_); }

  template <typename Step>
  bool attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const std::system_error& failure) {
      writer_.reset();
      // It may make room for the next run.
      sweep(folder_);
      store_.warn("cannot write to the cache " + folder_ + ": " + failure.code().message());
      return false;
    }
  }

  TableStore& store_;
  std::string folder_;
  std::string stem_;
  std::string version_;
  std::unique_ptr<Claim> claim_;
  std::optional<EntryWriter> writer_;
};

}  // namespace

TableFolder::TableFolder(std::string path, size_t threads,
                         std::function<void(const std::string&)> on_warning)
    : path_(std::move(path)), threads_(threads), on_warning_(std::move(on_warning)) {
  while (path_.size() > 1 && path_.ends_with('/')) {
    path_.pop_back();
  }
}

std::string TableFolder::stem_of(const std::string& name) const {
  return path_ + "/" + user_prefix() + name;
}

std::optional<TableStore::Mapping> TableFolder::map(const std::string& name,
                                                    const std::string& version) {
  try {
    return map_entry(stem_of(name), version, threads_);
  } catch (const std::runtime_error& failure) {
    warn("the cached file " + stem_of(name) + kEntrySuffix + " is not used: " + failure.what());
    return std::nullopt;
  }
}

std::unique_ptr<TableStore::Draft> TableFolder::draft(const std::string& name,
                                                      const std::string& version, bool exclusive) {
  // A failure shows when the draft is written.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  mkdir(path_.c_str(), S_IRWXU);

  auto claim = exclusive ? std::make_unique<Claim>(path_, name) : nullptr;
  if (exclusive && !claim->take()) {
    return nullptr;
  }
  return std::make_unique<FolderDraft>(*this, path_, stem_of(name), version, std::move(claim));
}

void TableFolder::warn(const std::string& message) {
  std::unique_lock guard(mutex_);
  const bool is_new = warnings_.insert(message).second;
  guard.unlock();
  if (is_new) {
    on_warning_(message);
  }
}

}  // namespace tenon::cache
