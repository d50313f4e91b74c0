#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/filesystems/filesystem.h"
#include "connectors/formats/registry/formats.h"
#include "connectors/input.h"

namespace tenon::io {

/// The files that an input's paths stand for, which may be others each time they are listed.
class FileSet {
 public:
  /// Throws for a folder whose files do not make one table.
  FileSet(const TextOptions& options, std::shared_ptr<const FileSystem> filesystem);

  /// In the order of the paths, and sorted within each.
  Listing list() const;
  /// The same, but it throws error[io] for what cannot be read, and for a path without any file.
  std::vector<ListedFile> find(const Opening& opening) const;
  /// Adds the files that rotation has named after those of the set, such as `app.log.1` for
  /// `app.log`, and gives how many files there were before.
  size_t add_rotated(Listing& listing) const;

  /// They are no longer listed.
  void skip(std::set<std::string> paths) { skipped_ = std::move(paths); }
  bool is_skipped(const std::string& path) const { return skipped_.contains(path); }

  const FileSystem& filesystem() const { return *filesystem_; }

 private:
  struct Part {
    std::string path;
    std::string pattern;
    /// In a folder, the only format that counts; else null.
    const Format* format = nullptr;
  };

  const Format* format_in_folder(const Part& folder, const TextOptions& options) const;
  Listing list(const Part& part) const;
  bool is_foreign(const ListedFile& file, const Part& part) const;

  std::shared_ptr<const FileSystem> filesystem_;
  std::shared_ptr<Warnings> warnings_;
  std::vector<Part> parts_;
  std::set<std::string> skipped_;
};

uint64_t total_bytes(std::span<const ListedFile> files);
/// A rough guess, for files that do not say how many rows they have.
uint64_t rows_by_size(std::span<const ListedFile> files, size_t columns);

}  // namespace tenon::io
