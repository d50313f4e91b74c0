#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/arrow/import.h"
#include "connectors/formats/columnar/conversion.h"
#include "connectors/formats/text/text_options.h"
#include "connectors/input.h"

namespace tenon::io {

/// Turns the record batches of one file into rows of the declared columns.
class RowDecoder {
 public:
  /// Throws error[input] if the file lacks a declared column, or has it in a type that cannot be
  /// converted. `file_columns` are all of the file's.
  RowDecoder(const Schema& file_columns, const ReadRequest& request, const TextOptions& options,
             const std::string& relation, std::string_view path);

  /// The columns of the file that are needed, ascending.
  const std::vector<int>& selection() const { return selection_; }
  /// Call once, with the schema of the selected columns.
  void bind(const ArrowSchema& schema);

  /// Rows from `begin` on: at most `count`, and at least one. Throws error[input], naming the
  /// column and the value, if any of them is bad.
  runtime::Event decode(const arrow_c::SharedArray& array, size_t begin, size_t count) const;
  /// Whether no row of a group can lie within the bounds. For `extremes`, see RowGroup.
  bool is_outside(const arrow_c::SharedArray& extremes, std::span<const ColumnBounds> bounds) const;

 private:
  struct Target {
    Field field;
    size_t index = 0;
    /// Its place among the selected columns.
    size_t source = 0;
    Type source_type;
    /// Empty if the types agree.
    Conversion conversion;
    bool is_carried = false;
  };

  static Column decode_column(const Target& target, const Column& source, size_t rows);

  size_t column_count_;
  std::vector<Target> targets_;
  /// With `union_by_name`, the wanted columns that the file lacks.
  std::vector<Target> absent_;
  std::optional<Target> op_;
  std::vector<int> selection_;
  std::optional<arrow_c::Importer> importer_;
};

}  // namespace tenon::io
