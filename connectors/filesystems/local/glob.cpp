#include "connectors/filesystems/local/glob.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <ranges>
#include <span>
#include <system_error>

#include <fmt/format.h>
#include <fnmatch.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/local_file.h"

namespace tenon::io {
namespace {

namespace fs = std::filesystem;

using Parts = std::span<const std::string>;

constexpr size_t kMostAlternatives = 10'000;

/// The places of the first group's `{`, of its own commas, and of its `}`; none if there is none.
std::vector<size_t> first_braces(std::string_view pattern) {
  std::vector<size_t> places;
  size_t depth = 0;
  for (size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    const char c = pattern[at];
    depth += c == '{' ? 1 : 0;
    if (depth == 1 && (c == '{' || c == ',' || c == '}')) {
      places.push_back(at);
    }
    if (c == '}' && depth == 1) {
      return places;
    }
    depth -= c == '}' && depth > 0 ? 1 : 0;
  }
  return {};
}

std::vector<std::string> without_braces(const std::string& pattern) {
  std::vector<std::string> done;
  std::vector<std::string> open = {pattern};
  while (!open.empty()) {
    const std::string next = std::move(open.back());
    open.pop_back();
    const std::vector<size_t> places = first_braces(next);
    if (places.empty()) {
      done.push_back(next);
    }
    for (size_t i = 1; i < places.size(); ++i) {
      open.push_back(next.substr(0, places.front()) +
                     next.substr(places[i - 1] + 1, places[i] - places[i - 1] - 1) +
                     next.substr(places.back() + 1));
    }
    if (done.size() + open.size() > kMostAlternatives) {
      throw Error(ErrorKind::Limit, fmt::format("the braces of {} make more than {} patterns",
                                                printable(pattern), kMostAlternatives));
    }
  }
  return done;
}

std::vector<std::string> parts_of(std::string_view path) {
  auto parts = path | std::views::split('/') | std::ranges::to<std::vector<std::string>>();
  const auto are_both_deep = [](auto& one, auto& other) { return one == "**" && other == "**"; };
  parts.erase(std::ranges::unique(parts, are_both_deep).begin(), parts.end());
  if (!parts.empty() && parts.back() == "**") {
    parts.emplace_back("*");
  }
  return parts;
}

/// The name that `part` stands for, if it has no wildcard.
std::optional<std::string> literal_of(std::string_view part) {
  std::string name;
  for (size_t at = 0; at < part.size(); ++at) {
    if (std::string_view("*?[").contains(part[at])) {
      return std::nullopt;
    }
    at += part[at] == '\\' && at + 1 < part.size() ? 1 : 0;
    name += part[at];
  }
  return name;
}

/// Checksums, markers such as `_SUCCESS`, and the folders of unfinished work and of logs.
bool is_note(const std::string& name, bool is_last) {
  constexpr std::array<std::string_view, 3> kFolders = {"_temporary", "_delta_log",
                                                        "_spark_metadata"};
  return is_last ? name.ends_with(".crc") || (name.starts_with('_') && !name.contains('.'))
                 : std::ranges::contains(kFolders, name);
}

bool matches(const std::string& part, const std::string& name, bool is_last) {
  const bool is_asked_for = part.starts_with('_') || part.ends_with(".crc");
  return fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0 &&
         (is_asked_for || !is_note(name, is_last));
}

class Walk {
 public:
  /// `folder` is empty, or ends with a slash.
  void enter(const std::string& folder, Parts parts) {
    if (const std::optional<std::string> name = literal_of(parts[0])) {
      if (parts.size() == 1) {
        listing.folders.insert(folder + '.');
      }
      visit(folder + *name, parts.subspan(1));
      return;
    }
    const bool is_deep = parts[0] == "**";
    if (is_deep) {
      enter(folder, parts.subspan(1));
    }
    listing.folders.insert(folder + '.');
    std::error_code failure;
    fs::directory_iterator entry(folder + '.', failure);
    for (; !failure && entry != fs::directory_iterator(); entry.increment(failure)) {
      ++listing.effort;
      const std::string name = entry->path().filename();
      if (!matches(parts[0], name, parts.size() == 1)) {
        continue;
      }
      // `**` follows no link, which could lead in a circle or to the same files again.
      std::error_code unknown;
      if (!is_deep || (!entry->is_symlink(unknown) && !entry->is_regular_file(unknown))) {
        visit(folder + name, is_deep ? parts : parts.subspan(1));
      }
    }
    note_problem(folder, failure.value());
  }

  Listing listing;

 private:
  void visit(const std::string& path, Parts rest) {
    const std::optional<FileStatus> status = local_status(path.empty() ? "/" : path);
    if (!status) {
      const int error = errno;
      std::error_code unknown;
      if (error == ENOENT && fs::is_symlink(path, unknown)) {
        listing.problems.push_back(
            fmt::format("cannot read {}: it is a link to nothing", printable(path)));
      }
      note_problem(path, error);
    } else if (rest.empty() && status->regular) {
      listing.files.push_back({path, *status});
    } else if (!rest.empty() && status->directory) {
      enter(path + '/', rest);
    }
  }

  void note_problem(const std::string& path, int error) {
    if (error != 0 && error != ENOENT && error != ENOTDIR) {
      listing.problems.push_back(fmt::format("cannot read {}: {}", printable(path),
                                             std::generic_category().message(error)));
    }
  }
};

bool parts_match(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) {
    return pattern.empty() && path.empty();
  }
  const bool is_deep = pattern[0] == "**";
  if (is_deep && parts_match(pattern.subspan(1), path)) {
    return true;
  }
  const std::optional<std::string> name = literal_of(pattern[0]);
  return (name ? name == path[0] : matches(pattern[0], path[0], path.size() == 1)) &&
         parts_match(pattern.subspan(is_deep ? 0 : 1), path.subspan(1));
}

}  // namespace

Listing list_local_files(const std::string& pattern) {
  Walk walk;
  for (const std::string& plain : without_braces(pattern)) {
    if (!plain.empty()) {
      walk.enter("", parts_of(plain));
    }
  }
  std::ranges::sort(walk.listing.files, {}, &ListedFile::path);
  return std::move(walk.listing);
}

bool would_be_listed(const std::string& pattern, const std::string& path) {
  return std::ranges::any_of(without_braces(pattern), [&](const std::string& plain) {
    return parts_match(parts_of(plain), parts_of(path));
  });
}

}  // namespace tenon::io
