#include "connectors/formats/lines/json_rows.h"

#include <utility>

#include "common/names.h"
#include "common/text/nested_text.h"

namespace tenon::io {

Schema with_distinct_names(Schema columns) {
  std::vector<std::string> names;
  for (Field& column : columns) {
    names.push_back(std::move(column.name));
  }
  names = distinct_names(names);
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].name = std::move(names[i]);
  }
  return columns;
}

std::vector<std::string> json_keys(const Schema& columns) {
  std::vector<std::string> keys;
  for (const Field& column : with_distinct_names(columns)) {
    keys.push_back(json_quoted(column.name) + ':');
  }
  return keys;
}

JsonRows::JsonRows(Schema columns) : columns_(std::move(columns)), keys_(json_keys(columns_)) {}

void JsonRows::append(const Batch& batch, size_t row, std::string& out) const {
  out += '{';
  const size_t start = out.size();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = batch.columns[i];
    if (column.values == nullptr && column.offsets == nullptr && column.valid == nullptr) {
      continue;
    }
    if (out.size() > start) {
      out += ',';
    }
    out += keys_[i];
    append_json(columns_[i].type, column.datum_at(row), out);
  }
  out += '}';
}

}  // namespace tenon::io
