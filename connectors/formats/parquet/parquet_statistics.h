#pragma once

#include <memory>

#include <arrow/array.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

namespace tenon::io {

/// Two values of `type`, between which lie all that a field has in the group. They are NULL unless
/// it holds text or signed numbers of 32 or 64 bits, and the file has statistics that can be
/// trusted.
std::shared_ptr<arrow::Array> extremes_of(const parquet::RowGroupMetaData& group,
                                          const parquet::arrow::SchemaField& field,
                                          const std::shared_ptr<arrow::DataType>& type);

}  // namespace tenon::io
