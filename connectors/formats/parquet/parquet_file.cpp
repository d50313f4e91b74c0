#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_time.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "connectors/formats/columnar/arrow_input.h"
#include "connectors/formats/columnar/bridge.h"
#include "connectors/formats/parquet/group_reader.h"
#include "connectors/formats/parquet/int96.h"
#include "connectors/formats/parquet/parquet_format.h"
#include "connectors/formats/parquet/parquet_interval.h"
#include "connectors/formats/parquet/parquet_statistics.h"

namespace tenon::io {
namespace {

/// For each column. Without a buffer, libparquet reads a row group's whole column at once. A file
/// that is no larger is read in one piece.
constexpr int64_t kReadBuffer = int64_t{64} << 10;
/// libparquet copies a dictionary into every batch.
constexpr int64_t kLargestKeptDictionary = int64_t{512} << 10;
/// With fewer rows, setting a dictionary up costs more than it saves.
constexpr int64_t kLeastRowsForDictionaries = 1024;
/// Up to this many threads, reading ahead of the join uses them all.
constexpr size_t kThreadsWithoutPool = 2;

/// Whether the chunk is text whose every page points into a small dictionary.
bool is_dictionary_text(const parquet::ColumnChunkMetaData& chunk) {
  const auto is_indirect = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
           pages.encoding == parquet::Encoding::RLE_DICTIONARY ||
           pages.encoding == parquet::Encoding::PLAIN_DICTIONARY;
  };
  return chunk.type() == parquet::Type::BYTE_ARRAY && chunk.has_dictionary_page() &&
         chunk.data_page_offset() - chunk.dictionary_page_offset() <= kLargestKeptDictionary &&
         !chunk.encoding_stats().empty() &&
         std::ranges::all_of(chunk.encoding_stats(), is_indirect);
}

/// Such columns are best left as dictionaries: the import expands them faster than libparquet.
void keep_dictionaries(const parquet::FileMetaData& file, parquet::ArrowReaderProperties& arrays) {
  if (file.num_rows() < kLeastRowsForDictionaries) {
    return;
  }
  for (int column = 0; column < file.num_columns(); ++column) {
    bool keep = file.schema()->GetColumnRoot(column)->is_primitive() &&
                file.schema()->Column(column)->max_repetition_level() == 0 &&
                file.schema()->Column(column)->logical_type()->is_string();
    for (int group = 0; keep && group < file.num_row_groups(); ++group) {
      keep = is_dictionary_text(*file.RowGroup(group)->ColumnChunk(column));
    }
    if (keep) {
      arrays.set_read_dictionary(column, true);
    }
  }
}

std::unique_ptr<parquet::arrow::FileReader> open_reader(const RecordBytes& bytes,
                                                        const std::shared_ptr<ArrowPool>& pool) {
  parquet::ReaderProperties pages(pool.get());
  pages.set_page_checksum_verification(true);
  std::shared_ptr<arrow::io::RandomAccessFile> file = as_arrow_file(bytes, {.pool = pool});
  if (const int64_t size = take(file->GetSize()); size <= kReadBuffer) {
    file = std::make_shared<arrow::io::BufferReader>(take(file->ReadAt(0, size)));
  } else {
    pages.enable_buffered_stream();
    pages.set_buffer_size(kReadBuffer);
  }
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(std::move(file), pages));

  parquet::ArrowReaderProperties arrays;
  arrays.set_pre_buffer(false);
  arrays.set_arrow_extensions_enabled(true);
  // In nanoseconds, the old INT96 timestamps would wrap outside the years 1678 to 2261.
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  keep_dictionaries(*builder.raw_reader()->metadata(), arrays);
  return take(builder.memory_pool(pool.get())->properties(arrays)->Build());
}

void collect_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) {
    leaves.push_back(field.column_index);
  }
  for (const parquet::arrow::SchemaField& child : field.children) {
    collect_leaves(child, leaves);
  }
}

/// Where the pages of these columns lie, as far as a footer that may be damaged says.
std::vector<ByteRange> ranges_of(const parquet::RowGroupMetaData& group,
                                 const std::vector<int>& leaves) {
  std::vector<ByteRange> ranges;
  for (const int leaf : leaves) {
    const auto chunk = group.ColumnChunk(leaf);
    const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
    const int64_t data = chunk->data_page_offset();
    const int64_t begin = dictionary > 0 ? std::min(dictionary, data) : data;
    if (begin >= 0 && chunk->total_compressed_size() > 0) {
      ranges.emplace_back(begin, static_cast<uint64_t>(begin) + chunk->total_compressed_size());
    }
  }
  return ranges;
}

/// libparquet's field, with every INTERVAL in it as one.
std::shared_ptr<arrow::Field> with_intervals(const parquet::arrow::SchemaField& source,
                                             const parquet::SchemaDescriptor& file) {
  const std::shared_ptr<arrow::Field>& field = source.field;
  if (source.is_leaf()) {
    const bool is_interval = file.Column(source.column_index)->logical_type()->is_interval();
    return is_interval ? field->WithType(arrow::month_day_nano_interval()) : field;
  }
  arrow::FieldVector children;
  bool has_changed = false;
  for (const parquet::arrow::SchemaField& child : source.children) {
    children.push_back(with_intervals(child, file));
    has_changed |= children.back() != child.field;
  }
  switch (has_changed ? field->type()->id() : arrow::Type::NA) {
    case arrow::Type::STRUCT:
      return field->WithType(arrow::struct_(children));
    case arrow::Type::LIST:
      return field->WithType(arrow::list(children[0]));
    case arrow::Type::MAP:
      return field->WithType(take(arrow::MapType::Make(children[0])));
    default:
      return field;
  }
}

/// Gives `data` the type that `with_intervals` made of its own.
std::shared_ptr<arrow::ArrayData> decode_intervals(const std::shared_ptr<arrow::ArrayData>& data,
                                                   const std::shared_ptr<arrow::DataType>& type) {
  if (data->type->Equals(type)) {
    return data;
  }
  if (type->id() != arrow::Type::INTERVAL_MONTH_DAY_NANO) {
    auto parent = data->Copy();
    parent->type = type;
    for (int i = 0; i < type->num_fields(); ++i) {
      parent->child_data.at(i) = decode_intervals(data->child_data.at(i), type->field(i)->type());
    }
    return parent;
  }
  const arrow::FixedSizeBinaryArray bytes(data);
  arrow::MonthDayNanoIntervalBuilder builder(arrow_memory());
  for (int64_t row = 0; row < bytes.length(); ++row) {
    ParquetInterval value{};
    std::memcpy(&value, bytes.GetValue(row), sizeof value);
    check(bytes.IsNull(row) ? builder.AppendNull()
                            : builder.Append({static_cast<int32_t>(value.months),
                                              static_cast<int32_t>(value.days),
                                              int64_t{value.millis} * 1'000'000}));
  }
  return take(builder.Finish())->data();
}

class ParquetFile final : public RecordFile {
 public:
  explicit ParquetFile(const RecordBytes& bytes) : file_(bytes.file) {
    pool_->failure().rethrow_after([&] { reader_ = open_reader(bytes, pool_); });
    metadata_ = reader_->parquet_reader()->metadata();
    // Some writers leave the file's own total at 0.
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      total_rows_ += metadata_->RowGroup(group)->num_rows();
    }
    arrow::FieldVector fields;
    for (const parquet::arrow::SchemaField& field : reader_->manifest().schema_fields) {
      fields.push_back(with_intervals(field, *metadata_->schema()));
    }
    schema_ = arrow::schema(std::move(fields));
  }

  arrow_c::Owned<ArrowSchema> schema() const override { return to_c_schema(*schema_); }

  std::optional<uint64_t> rows() const override { return metadata_->num_rows(); }

  uint64_t select(const Selection& selection) override {
    selection_ = selection;
    pool_->count_in(selection.batch.account);
    arrow::FieldVector fields;
    for (const int column : selection.columns) {
      fields.push_back(schema_->field(column));
      collect_leaves(reader_->manifest().schema_fields[column], leaves_);
    }
    schema_ = arrow::schema(std::move(fields));
    if (selection.threads > kThreadsWithoutPool) {
      check(arrow::SetCpuThreadPoolCapacity(static_cast<int>(selection.threads)));
      reader_->set_use_threads(true);
    }
    for (; next_group_ < metadata_->num_row_groups(); ++next_group_) {
      const uint64_t rows = metadata_->RowGroup(next_group_)->num_rows();
      if (rows > selection.skip - rows_read_) {
        break;
      }
      rows_read_ += rows;
    }
    return rows_read_;
  }

  std::optional<RowGroup> next_group() override {
    if (rows_read_ < group_end_ || next_group_ == metadata_->num_row_groups()) {
      return std::nullopt;
    }
    const auto group = metadata_->RowGroup(next_group_);
    arrow::ArrayVector columns;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      const auto& field = reader_->manifest().schema_fields[selection_.columns[i]];
      columns.push_back(extremes_of(*group, field, schema_->field(i)->type()));
    }
    return RowGroup{static_cast<uint64_t>(group->num_rows()),
                    to_c_batch(*arrow::RecordBatch::Make(schema_, 2, std::move(columns)))};
  }

  void skip_group() override { rows_read_ += metadata_->RowGroup(next_group_++)->num_rows(); }

  arrow_c::SharedArray next() override {
    while (group_ || next_group_ < metadata_->num_row_groups()) {
      if (!group_) {
        if (file_) {
          file_->expect(ranges_of(*metadata_->RowGroup(next_group_), leaves_));
        }
        pool_->failure().rethrow_after(
            [this] { check_int96(*reader_->parquet_reader(), next_group_, leaves_); });
        group_end_ = rows_read_ + metadata_->RowGroup(next_group_)->num_rows();
        group_.emplace(*reader_, *pool_, selection_, leaves_, next_group_++);
      }
      if (const std::shared_ptr<arrow::RecordBatch> batch = group_->next()) {
        rows_read_ += batch->num_rows();
        return to_c_batch(*finish_batch(*batch));
      }
      group_.reset();
    }
    if (rows_read_ != total_rows_) {
      throw ArrowFailure("its pages do not hold the number of rows that its footer says");
    }
    return nullptr;
  }

  double progress() const override {
    return static_cast<double>(rows_read_) / std::max<double>(total_rows_, 1);
  }

 private:
  std::shared_ptr<arrow::RecordBatch> finish_batch(const arrow::RecordBatch& batch) const {
    arrow::ArrayDataVector columns;
    for (int i = 0; i < batch.num_columns(); ++i) {
      // The UTF-8 of flat columns is checked later, where a bad row can be named.
      const bool is_flat = batch.column(i)->num_fields() == 0;
      check(is_flat ? batch.column(i)->Validate() : batch.column(i)->ValidateFull());
      columns.push_back(decode_intervals(batch.column_data(i), schema_->field(i)->type()));
    }
    return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(columns));
  }

  /// Null for a pipe.
  std::shared_ptr<const ReadableFile> file_;
  std::shared_ptr<ArrowPool> pool_ = std::make_shared<ArrowPool>(ArrowPool::OnRefusal::Fail);
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> leaves_;
  Selection selection_;
  std::optional<GroupReader> group_;
  int next_group_ = 0;
  uint64_t rows_read_ = 0;
  /// Of the group that was begun last.
  uint64_t group_end_ = 0;
  uint64_t total_rows_ = 0;
};

}  // namespace

bool begins_as_parquet(std::string_view start) {
  return has_magic(start, "PAR1");
}

std::unique_ptr<RecordFile> open_parquet_file(const RecordBytes& bytes) {
  return std::make_unique<ParquetFile>(bytes);
}

}  // namespace tenon::io
