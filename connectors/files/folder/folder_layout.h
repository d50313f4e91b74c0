#pragma once

#include <string>
#include <vector>

#include "connectors/files/folder/folder_options.h"
#include "connectors/formats/registry/formats.h"
#include "connectors/output.h"

namespace tenon::io {

/// What the files of a folder are, and which columns their paths hold instead.
class FolderLayout {
 public:
  /// Heeds `path`, `format` and `columns`. Throws error[usage] for what cannot be written.
  FolderLayout(const WriteRequest& request, const FolderOptions& options);

  /// Without a slash at its end.
  const std::string& path() const { return path_; }
  const Format& format() const { return *format_; }
  /// Such as `.csv.gz`.
  const std::string& extension() const { return extension_; }

  /// The places, among the output's columns, of those that partition and of the others.
  const std::vector<size_t>& keys() const { return keys_; }
  const std::vector<size_t>& stored() const { return stored_; }
  Schema stored_columns() const;

  /// `country=DE/day=2026-01-01/`, or "" without partitions.
  std::string partition_of(const Batch& batch, size_t row) const;
  /// A path such as its files have.
  std::string example_path() const;
  /// `folder of .csv files by "country", "day"`. Checkpoints hold this text.
  std::string describe() const;

 private:
  void choose_format(const WriteRequest& request);
  void add_key(const std::string& name);

  std::string path_;
  Schema columns_;
  const Format* format_ = nullptr;
  std::string extension_;
  std::vector<size_t> keys_;
  std::vector<size_t> stored_;
};

}  // namespace tenon::io
