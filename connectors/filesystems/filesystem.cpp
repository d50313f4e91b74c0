#include "connectors/filesystems/filesystem.h"

#include <chrono>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {

bool FileStatus::is_fresh() const {
  constexpr auto kFresh = std::chrono::seconds(10);
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() -
                          std::chrono::nanoseconds(touched)) < kFresh;
}

std::string literal_pattern(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    pattern.append(std::string_view("*?[]{},\\").contains(c) ? 1 : 0, '\\').push_back(c);
  }
  return pattern;
}

PathMeaning FileSystem::meaning_of(const std::string& path) const {
  const std::optional<FileStatus> found = status(path);
  if (!found) {
    return {.pattern = path};
  }
  const char* const within = path.ends_with('/') ? "**" : "/**";
  return {literal_pattern(path) + (found->directory ? within : ""), found->directory};
}

void ListedFile::check_whole(const FileStatus& now) const {
  if (now.identity == status.identity && now.size < status.size) {
    throw_shortened(path);
  }
}

void ReadableFile::read_known(uint64_t offset, char* out, size_t count) const {
  for (size_t done = 0; done < count;) {
    const size_t got = read_at(offset + done, out + done, count - done);
    if (got == 0) {
      throw_shortened(name());
    }
    done += got;
  }
}

void FileSystem::rename(const std::string& from, const std::string& /*to*/) const {
  throw Error(ErrorKind::Io,
              fmt::format("cannot rename {}: its filesystem renames nothing", printable(from)));
}

void FileSystem::remove(const std::string& path) const {
  throw Error(ErrorKind::Io,
              fmt::format("cannot remove {}: its filesystem removes nothing", printable(path)));
}

void throw_shortened(std::string_view name) {
  throw Error(ErrorKind::Io,
              fmt::format("{} became shorter while it was being read", printable(name)));
}

void throw_rewritten(std::string_view name) {
  throw Error(ErrorKind::Io,
              fmt::format("{} was overwritten while it was being read", printable(name)), {},
              "write the new file under another name, and then rename it");
}

}  // namespace tenon::io
