#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/value.h"
#include "connectors/filesystems/filesystem.h"
#include "connectors/formats/text/text_options.h"

namespace tenon::io {

/// The values of the `key=value` folders of a path, by key. Nothing stands for NULL.
using Partition = std::map<std::string, std::optional<std::string>>;
Partition partition_of(std::string_view path);

/// The columns that rows take from their file's path: `filename`, and Hive's partition keys.
class PathColumns {
 public:
  /// Throws error[input] if partitions are asked for, and the files do not agree on them.
  PathColumns(const TextOptions& options, const std::vector<ListedFile>& files);

  /// In DuckDB's order, and of the types that it infers.
  const Schema& all() const { return columns_; }
  bool has(std::string_view column) const;
  /// Throws error[input] if the path has no value of the column's type.
  Value value_of(const Field& column, const std::string& path) const;
  /// `, partitioned by country, day`.
  std::string describe() const;

 private:
  void add_partitions(const TextOptions& options, const std::vector<ListedFile>& files);

  std::string filename_;
  Schema columns_;
};

}  // namespace tenon::io
