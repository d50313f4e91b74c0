#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/debezium/field_values.h"
#include "connectors/formats/debezium/options.h"
#include "connectors/input.h"

namespace tenon::io::debezium {

using Forms = std::vector<FieldForm>;

/// The forms that one schema gives. Nearly every message repeats the schema of the one before.
class FormCache {
 public:
  const Forms& of(std::string_view schema, const Schema& columns, JsonParts& json) {
    if (forms_.empty() || schema != schema_) {
      forms_ = field_forms(schema, columns, json);
      schema_ = schema;
    }
    return forms_;
  }

 private:
  std::string schema_;
  Forms forms_;
};

/// A row as an event writes it: its `before`, its `after`, or all of a flattened one.
struct Image {
  std::string_view object;
  JsonMembers members;
};

struct ImageRow {
  /// One for each column.
  std::vector<Cell> cells;
  /// The columns that held the placeholder of a TOASTed value. Their cells are NULL.
  std::vector<size_t> unavailable;
};

/// Gives the members of an image the types of the declared columns.
class RowReader {
 public:
  RowReader(const std::string& relation, const ReadRequest& request, const Settings& settings,
            JsonParts& json, CellReader& cells);

  ImageRow read(const Image& image, const Forms& forms, const std::vector<size_t>& columns);
  void read_cell(JsonValue value, const FieldForm& form, CellPlace place, ImageRow& row);
  /// Warns, once for each, of those of `columns` that a whole row lacks.
  void warn_of_absent(const Image& image, const ImageRow& row, const std::vector<size_t>& columns);

 private:
  std::string relation_;
  Warn warn_;
  JsonParts& json_;
  CellReader& cells_;
  std::vector<FieldConverter> converters_;
  std::vector<bool> was_absent_;
};

}  // namespace tenon::io::debezium
