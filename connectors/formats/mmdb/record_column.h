#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include <arrow/array/array_base.h>
#include <arrow/array/builder_base.h>
#include <arrow/memory_pool.h>

#include "common/budget.h"
#include "connectors/formats/mmdb/record_reader.h"
#include "connectors/formats/mmdb/value_shape.h"

namespace tenon::io::mmdb {

/// One column of all distinct records. Many networks share a record, and many records a value, so
/// each value is decoded once, and batches refer to it as to an entry of a dictionary.
class RecordColumn {
 public:
  static std::shared_ptr<arrow::DataType> type_of(const ValueShape& shape);

  RecordColumn(const ValueShape& shape, size_t records, const Account& account,
               arrow::MemoryPool* pool);

  /// A record keeps the first value that it is given, and is NULL without any.
  void set(uint32_t record, RecordReader& reader, const Entry& value);
  /// Call after the last `set`.
  void finish();

  /// A row for each of these records.
  std::shared_ptr<arrow::Array> gather(std::span<const uint32_t> records) const;

 private:
  void count_codes();

  const ValueShape& shape_;
  arrow::MemoryPool* pool_;
  Reservation reservation_;
  /// A code is a place in `values_`.
  std::vector<int32_t> code_of_record_;
  std::unordered_map<uint32_t, int32_t> code_of_offset_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  std::shared_ptr<arrow::Array> values_;
};

}  // namespace tenon::io::mmdb
