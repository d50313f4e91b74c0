#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/column.h"

namespace tenon::io {

/// The columns, with repeated names changed to `id`, `id_1`.
Schema with_distinct_names(Schema columns);

/// `"name":` for each column, with distinct names.
std::vector<std::string> json_keys(const Schema& columns);

/// Writes single rows as JSON objects, spelled as in NDJSON output.
class JsonRows {
 public:
  explicit JsonRows(Schema columns);

  /// Appends `{"name":value,...}`, with no line break. A column that was left empty is left out.
  void append(const Batch& batch, size_t row, std::string& out) const;

 private:
  Schema columns_;
  std::vector<std::string> keys_;
};

}  // namespace tenon::io
