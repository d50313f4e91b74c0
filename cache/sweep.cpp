#include "cache/sweep.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <vector>

#include "cache/own_files.h"

namespace tenon::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::weeks kLongestUnused{1};
/// So that the tables of one job do not push each other out.
constexpr std::chrono::minutes kShortestKept{1};
/// A draft's file is made once its table is built, and is then written without a pause.
constexpr std::chrono::minutes kLongestPause{10};

struct SweptEntry {
  fs::file_time_type used = fs::file_time_type::min();
  uintmax_t bytes = 0;
  std::vector<fs::path> files;
};

/// Removes the abandoned drafts on the way.
std::vector<SweptEntry> entries_by_use(const std::string& folder) {
  std::map<fs::path, SweptEntry> by_stem;
  std::error_code failure;
  for (fs::directory_iterator file(folder, failure), end; !failure && file != end;
       file.increment(failure)) {
    const fs::path& path = file->path();
    std::error_code gone;
    const fs::file_time_type written = file->last_write_time(gone);
    const uintmax_t bytes = gone ? 0 : file->file_size(gone);
    if (gone || !path.filename().native().starts_with(user_prefix())) {
      continue;
    }
    if (path.extension() == kEntrySuffix || path.extension() == kUseSuffix) {
      SweptEntry& entry = by_stem[path.stem()];
      entry.used = std::max(entry.used, written);
      entry.bytes += bytes;
      entry.files.push_back(path);
    } else if (path.extension() == kDraftSuffix &&
               written < fs::file_time_type::clock::now() - kLongestPause) {
      fs::remove(path, gone);
    }
  }
  std::vector<SweptEntry> entries;
  entries.reserve(by_stem.size());
  for (auto& [stem, entry] : by_stem) {
    entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, {}, &SweptEntry::used);
  return entries;
}

}  // namespace

void sweep(const std::string& folder) {
  const std::vector<SweptEntry> entries = entries_by_use(folder);
  uintmax_t taken = 0;
  for (const SweptEntry& entry : entries) {
    taken += entry.bytes;
  }
  std::error_code ignored;
  const uintmax_t left = fs::space(folder, ignored).available;
  uintmax_t freed = 0;
  for (const SweptEntry& entry : entries) {
    const bool is_crowded = taken - freed > left && taken - freed - left > freed;
    const auto idle = fs::file_time_type::clock::now() - entry.used;
    if (idle < (is_crowded ? kShortestKept : kLongestUnused)) {
      return;
    }
    for (const fs::path& file : entry.files) {
      fs::remove(file, ignored);
    }
    freed += entry.bytes;
  }
}

}  // namespace tenon::cache
