#include "connectors/files/sets/file_set.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/files/sets/rotation.h"

namespace tenon::io {
namespace {

/// `json` and `ndjson` are two names of one reader.
bool are_alike(const Format* one, const Format* other) {
  return one == other || (one != nullptr && other != nullptr && one->text.sniff != nullptr &&
                          one->text.sniff == other->text.sniff);
}

const Format* format_of(const ListedFile& file) {
  return format_of_path(unrotated_name(file.path));
}

void append(Listing& listing, Listing more) {
  std::ranges::move(more.files, std::back_inserter(listing.files));
  std::ranges::move(more.problems, std::back_inserter(listing.problems));
  listing.folders.merge(more.folders);
  listing.effort += more.effort;
}

}  // namespace

FileSet::FileSet(const TextOptions& options, std::shared_ptr<const FileSystem> filesystem)
    : filesystem_(std::move(filesystem)), warnings_(options.warnings) {
  for (const std::string& path : options.paths) {
    const PathMeaning meaning = filesystem_->meaning_of(path);
    Part& part = parts_.emplace_back(path, meaning.pattern);
    if (meaning.is_folder) {
      part.format = format_in_folder(part, options);
    }
  }
}

const Format* FileSet::format_in_folder(const Part& folder, const TextOptions& options) const {
  for (const char* log : {"_delta_log", "metadata/version-hint.text", ".hoodie"}) {
    if (filesystem_->status(folder.path + (folder.path.ends_with('/') ? "" : "/") + log)) {
      throw Error(ErrorKind::Unsupported,
                  fmt::format("{} is a table whose {} says which of its files count",
                              printable(folder.path), log),
                  {}, "export it as plain files; a glob reads old versions too");
    }
  }
  const std::vector<ListedFile> files = list(folder).files;
  if (const Format* named = format_named(options.format)) {
    const auto is_it = [&](const ListedFile& file) { return are_alike(format_of(file), named); };
    return std::ranges::any_of(files, is_it) ? named : nullptr;
  }
  const auto differ = std::ranges::adjacent_find(files, std::not_fn(are_alike), format_of);
  if (differ != files.end()) {
    throw Error(
        ErrorKind::Input,
        fmt::format("{} holds files of several kinds, such as {} and {}", printable(folder.path),
                    printable(differ[0].path), printable(differ[1].path)),
        {},
        fmt::format("name the format, or the files with a glob such as '{}.csv'",
                    printable(folder.pattern + "/*")));
  }
  return files.empty() ? nullptr : format_of(files.front());
}

Listing FileSet::list(const Part& part) const {
  Listing listing = filesystem_->list(part.pattern);
  std::erase_if(listing.files, [&](const ListedFile& file) {
    return is_skipped(file.path) || is_foreign(file, part);
  });
  return listing;
}

bool FileSet::is_foreign(const ListedFile& file, const Part& part) const {
  if (part.format == nullptr || are_alike(format_of(file), part.format)) {
    return false;
  }
  warnings_->add("other format", file.path, [&] {
    return fmt::format(
        "{} is passed over, as it is not named as {} files are; a glob reads just "
        "what it matches",
        printable(file.path), part.format->name);
  });
  return true;
}

Listing FileSet::list() const {
  Listing listing;
  for (const Part& part : parts_) {
    append(listing, list(part));
  }
  return listing;
}

std::vector<ListedFile> FileSet::find(const Opening& opening) const {
  Listing all;
  for (const Part& part : parts_) {
    Listing listing = list(part);
    if (!listing.problems.empty()) {
      throw Error(ErrorKind::Io, listing.problems.front());
    }
    if (listing.files.empty() && !opening.is_resumed) {
      if (part.pattern.find_first_of("*?[{") == std::string::npos) {
        // Opening it says what is wrong, unless it has just appeared.
        listing.files.push_back({part.path, filesystem_->open(part.path)->status()});
      } else if (opening.waits_for_files) {
        opening.warn(fmt::format("no file matches {} yet", printable(part.path)));
      } else {
        throw Error(ErrorKind::Io, fmt::format("no file matches {}", printable(part.path)));
      }
    }
    append(all, std::move(listing));
  }
  return std::move(all.files);
}

size_t FileSet::add_rotated(Listing& listing) const {
  const size_t own = listing.files.size();
  for (const Part& part : parts_) {
    if (part.pattern.ends_with('*') || part.pattern.empty() || is_url(part.path)) {
      continue;
    }
    Listing rotated = filesystem_->list(part.pattern + "[.-][0-9]*");
    rotated.problems.clear();
    std::unordered_set<std::string_view> known;
    for (size_t i = 0; !rotated.files.empty() && i < listing.files.size(); ++i) {
      known.insert(listing.files[i].path);
    }
    std::erase_if(rotated.files, [&](const ListedFile& file) {
      return !has_rotated_name(file.path) || known.contains(file.path);
    });
    append(listing, std::move(rotated));
  }
  return own;
}

uint64_t total_bytes(std::span<const ListedFile> files) {
  return std::ranges::fold_left(files, uint64_t{0}, [](uint64_t bytes, const ListedFile& file) {
    return bytes + file.status.size;
  });
}

uint64_t rows_by_size(std::span<const ListedFile> files, size_t columns) {
  constexpr size_t kBytesInAValue = 8;
  return total_bytes(files) / kBytesInAValue / std::max<size_t>(columns, 1);
}

}  // namespace tenon::io
