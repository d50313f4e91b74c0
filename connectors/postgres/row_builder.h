#pragma once

#include <string>
#include <vector>

#include "common/arena.h"
#include "common/column.h"
#include "connectors/input.h"
#include "connectors/postgres/catalog.h"
#include "connectors/postgres/values.h"

namespace tenon::io::postgres {

/// Collects batches of the columns that a request wants.
class RowBuilder {
 public:
  struct Output {
    /// Its place among the request's columns.
    size_t column;
    std::string name;
    std::string server_name;
    ValueReader reader;
    ColumnBuilder builder;
  };

  /// Throws if the shape lacks a column, or has it in a type that cannot be read as is asked.
  RowBuilder(const Shape& shape, const Settings& settings, const ReadRequest& request);

  std::vector<Output>& outputs() { return outputs_; }
  const std::vector<Output>& outputs() const { return outputs_; }
  /// For the values of the row at hand.
  Arena& arena() { return arena_; }
  size_t size() const { return size_; }

  /// Each output has been given a value.
  void end_row() {
    ++size_;
    arena_.clear();
  }
  /// Drops the rows from `size` on, and what there is of the next.
  void truncate(size_t size);
  Batch finish();

 private:
  size_t columns_;
  std::vector<Output> outputs_;
  Arena arena_;
  size_t size_ = 0;
};

/// For a column whose type was inferred, and may no longer hold its values.
Error changed_type_error(const Shape& shape, const std::string& column, const Type& was);

}  // namespace tenon::io::postgres
