#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array/array_dict.h>
#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/base64.h"
#include "common/text/convert.h"
#include "common/text_pool.h"
#include "connectors/formats/columnar/arrow_output.h"
#include "connectors/formats/columnar/record_sink.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/parquet/held_group.h"
#include "connectors/formats/parquet/parquet_format.h"
#include "connectors/formats/parquet/parquet_interval.h"
#include "connectors/formats/parquet/parquet_quirks.h"
#include "connectors/formats/parquet/parquet_tuning.h"

namespace tenon::io {
namespace {

using parquet::schema::GroupNode;

/// A row group is held in memory until it is whole, as batches and in buffers that double.
constexpr size_t kGroupCopies = 3;
/// Values that libparquet encodes between two looks at the size of the page.
constexpr int64_t kValuesPerStep = 8192;

Type interval_bytes_type() {
  Type type(TypeId::Nested);
  type.nested = std::make_shared<NestedType>(
      NestedType{.format = fmt::format("w:{}", sizeof(ParquetInterval))});
  return type;
}

Column encode_intervals(const std::string& name, const Column& column, size_t rows) {
  ColumnBuilder encoded(Storage::Bytes);
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) {
      encoded.append_null();
      continue;
    }
    const auto value = column.at<Interval>(row);
    if (value.months < 0 || value.days < 0 || value.micros % 1000 != 0 ||
        !std::in_range<uint32_t>(value.micros / 1000)) {
      throw Error(ErrorKind::Limit,
                  fmt::format("column \"{}\": Parquet cannot hold the interval '{}'",
                              printable(name), format_value(TypeId::Interval, Datum::of(value))),
                  {}, "its intervals are whole milliseconds and not negative; cast it to VARCHAR");
    }
    const ParquetInterval bytes{static_cast<uint32_t>(value.months),
                                static_cast<uint32_t>(value.days),
                                static_cast<uint32_t>(value.micros / 1000)};
    encoded.append_bytes({reinterpret_cast<const char*>(&bytes), sizeof bytes});
  }
  return encoded.finish();
}

/// As `to_arrow_batch`, but a column of codes becomes an array of a dictionary.
std::shared_ptr<arrow::RecordBatch> to_coded_arrow_batch(Schema columns, Batch batch,
                                                         std::shared_ptr<arrow::Schema> schema) {
  std::vector<std::pair<int, std::shared_ptr<const TextPool>>> pools;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (batch.columns[i].pool != nullptr) {
      pools.emplace_back(i, std::move(batch.columns[i].pool));
      columns[i].type = TypeId::Integer;
      schema = take(schema->SetField(i, schema->field(i)->WithType(arrow::int32())));
    }
  }
  auto records = to_arrow_batch(columns, std::move(batch), std::move(schema));
  for (const auto& [i, pool] : pools) {
    const Schema text{{"", TypeId::Varchar}};
    const auto entries =
        to_arrow_batch(text, {pool->count, {pool->entries}}, to_arrow_schema(text));
    const auto type = arrow::dictionary(arrow::int32(), arrow::utf8());
    records = take(records->SetColumn(
        i, records->schema()->field(i)->WithType(type),
        std::make_shared<arrow::DictionaryArray>(type, records->column(i), entries->column(0))));
  }
  return records;
}

parquet::WriterProperties::Builder usual_properties() {
  parquet::WriterProperties::Builder properties;
  properties.compression(arrow::Compression::SNAPPY)
      ->enable_store_decimal_as_integer()
      ->write_batch_size(kValuesPerStep)
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  return properties;
}

void apply(ColumnTuning tuning, const std::string& column,
           parquet::WriterProperties::Builder& properties) {
  if (!tuning.dictionary) {
    properties.disable_dictionary(column);
  }
  if (tuning.deltas) {
    properties.encoding(column, parquet::Encoding::DELTA_BINARY_PACKED);
  }
  if (!tuning.compression) {
    properties.compression(column, arrow::Compression::UNCOMPRESSED);
  }
  if (!tuning.statistics) {
    properties.disable_statistics(column);
  }
}

parquet::schema::NodePtr parquet_node(const Field& column,
                                      const std::shared_ptr<arrow::Field>& field) {
  if (column.type.id == TypeId::Interval) {
    return parquet::schema::PrimitiveNode::Make(
        column.name, parquet::Repetition::OPTIONAL, parquet::LogicalType::Interval(),
        parquet::Type::FIXED_LEN_BYTE_ARRAY, sizeof(ParquetInterval));
  }
  parquet::schema::NodePtr node;
  const arrow::Status status = parquet::arrow::FieldToNode(
      field, *usual_properties().build(), *parquet::default_arrow_writer_properties(), &node);
  if (!status.ok()) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("column \"{}\" is {}, which Parquet cannot hold",
                            printable(column.name), column.type.name()),
                {}, "write Arrow or NDJSON instead");
  }
  return node;
}

class ParquetEncoder final : public RecordEncoder {
 public:
  ParquetEncoder(ByteWriter& bytes, const WriteRequest& request)
      : output_(std::make_shared<ArrowOutput>(bytes, "Parquet", request.host)),
        columns_(with_distinct_names(request.columns)),
        stored_(columns_),
        threads_(request.threads),
        most_group_rows_(request.host.thresholds.row_group_rows),
        group_{writing_account(request.host), request.host.thresholds.row_group_bytes,
               kGroupCopies},
        held_(group_.account) {
    for (Field& column : stored_) {
      if (column.type.id == TypeId::Interval) {
        column.type = interval_bytes_type();
      }
    }
    output_->guard([this] {
      schema_ = to_arrow_schema(stored_);
      told_ = schema_->fields();
      for (size_t i = 0; i < columns_.size(); ++i) {
        nodes_.push_back(parquet_node(columns_[i], schema_->field(static_cast<int>(i))));
      }
    });
  }
  ~ParquetEncoder() override { output_->abandon(); }

  void write(Batch batch) override {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type.id == TypeId::Interval) {
        batch.columns[i] = encode_intervals(columns_[i].name, batch.columns[i], batch.rows);
      }
    }
    output_->guard([&] {
      if (!writer_) {
        open(batch);
      }
      if (group_rows_ >= most_group_rows_ || group_bytes_ >= group_.bytes()) {
        write_held();
        group_rows_ = group_bytes_ = 0;
      }
      add_to_group(std::move(batch));
    });
  }

  bool can_be_read_early() const override { return false; }

  void close() override {
    output_->guard([this] {
      if (!writer_) {
        open({});
      }
      write_held();
      // Parquet's own types would lose a duration, a large list or an extension type.
      Arena arena;
      const auto schema = take(arrow::ipc::SerializeSchema(*arrow::schema(told_), arrow_memory()));
      check(writer_->AddKeyValueMetadata(arrow::key_value_metadata(
          {"ARROW:schema"}, {std::string(format_base64(schema->ToString(), arena))})));
      check(writer_->Close());
    });
  }

 private:
  void add_to_group(Batch batch) {
    const size_t bytes = value_bytes(batch, 0, batch.rows);
    const auto has_codes = [](const Column& column) { return column.pool != nullptr; };
    const bool holds =
        group_rows_ == 0 ? std::ranges::any_of(batch.columns, has_codes) : !held_.empty();
    if (group_rows_ == 0) {
      begin_group(holds);
    }
    group_rows_ += batch.rows;
    group_bytes_ += bytes;
    if (holds) {
      held_.add(std::move(batch), bytes);
      return;
    }
    for (Column& column : batch.columns) {
      column = with_offsets(column, batch.rows);
    }
    check(writer_->WriteRecordBatch(*records_of(std::move(batch))));
  }

  /// Only a buffered group can take a batch at a time or use threads, but it copies each page more.
  void begin_group(bool is_held) {
    is_buffered_ = !is_held || threads_ > 1;
    check(is_buffered_ ? writer_->NewBufferedRowGroup() : writer_->NewRowGroup());
    keep_extremes(true);
  }

  void write_held() {
    arrow::RecordBatchVector all;
    for (Batch& batch : held_.take()) {
      all.push_back(records_of(std::move(batch)));
    }
    if (is_buffered_) {
      for (auto& records : all) {
        check(writer_->WriteRecordBatch(*std::exchange(records, nullptr)));
      }
      return;
    }
    const auto table = take(arrow::Table::FromRecordBatches(all));
    for (const auto& column : table->columns()) {
      check(writer_->WriteColumnChunk(column));
    }
  }

  std::shared_ptr<arrow::RecordBatch> records_of(Batch batch) {
    auto records = to_coded_arrow_batch(stored_, std::move(batch), schema_);
    allow_for_quirks(*records);
    return records;
  }

  void allow_for_quirks(const arrow::RecordBatch& records) {
    for (int i = 0; i < records.num_columns(); ++i) {
      if (has_nan(*records.column_data(i))) {
        keep_extremes(false);
      }
      if (has_missing_fixed_list(*records.column_data(i))) {
        told_[i] = without_fixed_lists(told_[i]);
      }
    }
  }

  /// Of the row group in hand. libparquet reads this limit anew for each page and each group, and
  /// leaves out a minimum or a maximum that is longer.
  void keep_extremes(bool keeps) {
    if (std::exchange(keeps_extremes_, keeps) != keeps) {
      *properties_ =
          *pages_.max_statistics_size(keeps ? parquet::DEFAULT_MAX_STATISTICS_SIZE : 0)->build();
    }
  }

  /// The first batch decides how each column is stored.
  void open(const Batch& sample) {
    pages_.memory_pool(output_->pool());
    for (size_t i = 0; i < sample.columns.size(); ++i) {
      if (!stored_[i].type.nested) {
        apply(tune_column(stored_[i].type, sample.columns[i], sample.rows), columns_[i].name,
              pages_);
      }
    }
    parquet::ArrowWriterProperties::Builder arrays;
    if (threads_ > 1) {
      check(arrow::SetCpuThreadPoolCapacity(static_cast<int>(threads_)));
      arrays.set_use_threads(true);
    }
    properties_ = pages_.build();
    const auto root = std::static_pointer_cast<GroupNode>(
        GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes_));
    check(parquet::arrow::FileWriter::Make(
        output_->pool(), parquet::ParquetFileWriter::Open(output_, root, properties_), schema_,
        arrays.build(), &writer_));
  }

  std::shared_ptr<ArrowOutput> output_;
  Schema columns_;
  /// As `columns_`, with each INTERVAL as its bytes.
  Schema stored_;
  size_t threads_;
  size_t most_group_rows_;
  Portion group_;
  HeldGroup held_;
  std::shared_ptr<arrow::Schema> schema_;
  /// The fields as the file's readers are told of them.
  arrow::FieldVector told_;
  parquet::schema::NodeVector nodes_;
  parquet::WriterProperties::Builder pages_ = usual_properties();
  std::shared_ptr<parquet::WriterProperties> properties_;
  bool keeps_extremes_ = true;
  bool is_buffered_ = true;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  size_t group_rows_ = 0;
  size_t group_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_parquet_sink(std::unique_ptr<ByteWriter> bytes,
                                        const WriteRequest& request) {
  auto encoder = std::make_unique<ParquetEncoder>(*bytes, request);
  return make_record_sink(std::move(bytes), std::move(encoder), request);
}

}  // namespace tenon::io
