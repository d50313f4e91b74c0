#include "connectors/formats/parquet/parquet_statistics.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <parquet/statistics.h>

#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {
namespace {

template <typename Physical, typename Builder>
std::shared_ptr<arrow::Array> number_pair(const parquet::Statistics& statistics) {
  const auto& typed = static_cast<const parquet::TypedStatistics<Physical>&>(statistics);
  Builder builder(arrow_memory());
  check(builder.AppendValues({typed.min(), typed.max()}));
  return take(builder.Finish());
}

std::shared_ptr<arrow::Array> text_pair(const parquet::Statistics& statistics) {
  arrow::StringBuilder builder(arrow_memory());
  check(builder.AppendValues({statistics.EncodeMin(), statistics.EncodeMax()}));
  return take(builder.Finish());
}

/// A file may say that its timestamps are to be given in another unit than they are stored in.
bool is_stored_as_given(const arrow::DataType& type, const parquet::ColumnDescriptor& column) {
  if (type.id() != arrow::Type::TIMESTAMP) {
    return type.id() == arrow::Type::INT32 || type.id() == arrow::Type::INT64 ||
           type.id() == arrow::Type::DATE32;
  }
  using Unit = parquet::LogicalType::TimeUnit;
  const auto* stored = dynamic_cast<const parquet::TimestampLogicalType*>(&*column.logical_type());
  const arrow::TimeUnit::type given = static_cast<const arrow::TimestampType&>(type).unit();
  return stored != nullptr && given != arrow::TimeUnit::SECOND &&
         stored->time_unit() == (given == arrow::TimeUnit::MILLI   ? Unit::MILLIS
                                 : given == arrow::TimeUnit::MICRO ? Unit::MICROS
                                                                   : Unit::NANOS);
}

/// Null for any other type.
std::shared_ptr<arrow::Array> pair_of(const parquet::Statistics& statistics,
                                      const std::shared_ptr<arrow::DataType>& type) {
  const parquet::ColumnDescriptor& column = *statistics.descr();
  if (column.logical_type()->is_string() && type->Equals(arrow::utf8())) {
    return text_pair(statistics);
  }
  if (column.logical_type()->is_string() &&
      type->Equals(arrow::dictionary(arrow::int32(), arrow::utf8()))) {
    arrow::Int32Builder codes(arrow_memory());
    check(codes.AppendValues({0, 1}));
    return std::make_shared<arrow::DictionaryArray>(type, take(codes.Finish()),
                                                    text_pair(statistics));
  }
  if (column.sort_order() != parquet::SortOrder::SIGNED || !is_stored_as_given(*type, column)) {
    return nullptr;
  }
  if (column.physical_type() == parquet::Type::INT32 && type->byte_width() == sizeof(int32_t)) {
    return take(number_pair<parquet::Int32Type, arrow::Int32Builder>(statistics)->View(type));
  }
  if (column.physical_type() == parquet::Type::INT64 && type->byte_width() == sizeof(int64_t)) {
    return take(number_pair<parquet::Int64Type, arrow::Int64Builder>(statistics)->View(type));
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<arrow::Array> extremes_of(const parquet::RowGroupMetaData& group,
                                          const parquet::arrow::SchemaField& field,
                                          const std::shared_ptr<arrow::DataType>& type) {
  // libparquet gives none where their writer is known to have got them wrong.
  const std::shared_ptr<parquet::Statistics> statistics =
      field.is_leaf() ? group.ColumnChunk(field.column_index)->statistics() : nullptr;
  const std::shared_ptr<arrow::Array> pair =
      statistics != nullptr && statistics->HasMinMax() ? pair_of(*statistics, type) : nullptr;
  return pair != nullptr ? pair : take(arrow::MakeArrayOfNull(type, 2, arrow_memory()));
}

}  // namespace tenon::io
