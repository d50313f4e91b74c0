#include "job/files/code_folder.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codegen/jit/object_cache.h"
#include "job/files/files.h"

namespace tenon::job {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntries = 1000;
constexpr size_t kLargestEntry = size_t{256} << 10;
constexpr std::string_view kEntrySuffix = ".tenon-code";

/// What it holds will be run, so only its owner may be able to change it.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

class CodeFolder final : public codegen::ObjectStore {
 public:
  explicit CodeFolder(fs::path path) : path_(std::move(path)) {}

  std::optional<std::string> load(const std::string& key) override try {
    if (!is_usable()) {
      return std::nullopt;
    }
    File file(path_of(key), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat status{};
    if (fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status)) {
      return std::nullopt;
    }
    std::string entry(std::min<size_t>(status.st_size, kLargestEntry), '\0');
    entry.resize(file.read(entry));
    return entry;
  } catch (const std::exception&) {
    return std::nullopt;
  }

  void save(const std::string& key, std::string_view entry) override {
    if (entry.size() > kLargestEntry || !is_usable()) {
      return;
    }
    const fs::path temporary = path_of(fmt::format("{}.{:08x}", key, std::random_device()()));
    try {
      File(temporary, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR).write(entry);
      fs::rename(temporary, path_of(key));
      drop_oldest();
    } catch (const std::exception&) {
      unlink(temporary.c_str());
    }
  }

 private:
  fs::path path_of(const std::string& name) const {
    return path_ / fmt::format("{}{}", name, kEntrySuffix);
  }

  bool is_usable() {
    std::call_once(checked_, [this] {
      std::error_code ignored;
      fs::create_directories((path_ / "").parent_path().parent_path(), ignored);
      mkdir(path_.c_str(), S_IRWXU);
      struct stat status{};
      is_usable_ = stat(path_.c_str(), &status) == 0 && is_private(status);
    });
    return is_usable_;
  }

  /// Once there are too many, the older half goes.
  void drop_oldest() const {
    std::vector<std::pair<fs::file_time_type, fs::path>> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
      if (entry.path().native().ends_with(kEntrySuffix)) {
        entries.emplace_back(fs::file_time_type(), entry.path());
      }
    }
    if (entries.size() <= kMostEntries) {
      return;
    }
    std::error_code gone;
    for (auto& [written, path] : entries) {
      written = fs::last_write_time(path, gone);
    }
    std::ranges::sort(entries);
    for (size_t index = 0; index < entries.size() - (kMostEntries / 2); ++index) {
      fs::remove(entries[index].second, gone);
    }
  }

  fs::path path_;
  std::once_flag checked_;
  bool is_usable_ = false;
};

fs::path folder_from(const char* variable, const char* below) {
  const char* const value = std::getenv(variable);
  if (value == nullptr || *value == '\0') {
    return {};
  }
  return *below == '\0' ? fs::path(value) : fs::path(value) / below;
}

}  // namespace

void keep_code_on_disk() {
  for (const fs::path& folder :
       {folder_from("TENON_CODE_CACHE", ""), folder_from("XDG_CACHE_HOME", "tenon/code"),
        folder_from("HOME", ".cache/tenon/code")}) {
    if (!folder.empty()) {
      codegen::use_object_store(std::make_unique<CodeFolder>(folder));
      return;
    }
  }
}

}  // namespace tenon::job
