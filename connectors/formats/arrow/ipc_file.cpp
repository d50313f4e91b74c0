#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "connectors/formats/arrow/arrow_format.h"
#include "connectors/formats/columnar/arrow_input.h"
#include "connectors/formats/columnar/bridge.h"

namespace tenon::io {
namespace {

constexpr std::string_view kFileMagic = "ARROW1";
constexpr std::string_view kStreamMagic = "\xff\xff\xff\xff";
/// A slice keeps its whole record batch alive. With room for fewer batches than this, it is copied.
constexpr uint64_t kRoomForSlices = 16;

bool is_file_format(const RecordBytes& bytes) {
  std::string start(kFileMagic.size(), '\0');
  start.resize(bytes.file ? bytes.file->read_at(0, start.data(), start.size())
                          : bytes.pipe->fill(*bytes.pipe->look(), start.data(), start.size()));
  return start == kFileMagic;
}

/// Whether checking a slice of the column costs no more than the slice.
bool is_flat(const arrow::Array& column) {
  return column.data()->child_data.empty() && !column.data()->dictionary;
}

/// UTF-8 is checked later: faster, and where a bad row can be named. Arrow would also refuse the
/// TIME 24:00:00.
std::shared_ptr<arrow::Array> as_validated(const std::shared_ptr<arrow::Array>& column) {
  switch (column->type_id()) {
    case arrow::Type::STRING:
      return take(column->View(arrow::binary()));
    case arrow::Type::LARGE_STRING:
      return take(column->View(arrow::large_binary()));
    case arrow::Type::TIME64:
      return take(column->View(arrow::int64()));
    default:
      return column;
  }
}

class IpcFile final : public RecordFile {
 public:
  explicit IpcFile(const RecordBytes& bytes)
      : spill_(std::make_shared<Spill>(bytes.name())), size_(bytes.size) {
    options_.use_threads = false;
    options_.memory_pool = pool_.get();
    pool_->failure().rethrow_after([&] {
      if (is_file_format(bytes)) {
        file_bytes_ = as_arrow_file(bytes, {pool_, spill_});
        file_ = take(arrow::ipc::RecordBatchFileReader::Open(file_bytes_, options_));
      } else {
        stream_bytes_ = as_arrow_stream(bytes, {pool_, spill_});
        stream_ = take(arrow::ipc::RecordBatchStreamReader::Open(stream_bytes_, options_));
      }
    });
    schema_ = file_ ? file_->schema() : stream_->schema();
  }

  arrow_c::Owned<ArrowSchema> schema() const override { return to_c_schema(*schema_); }

  uint64_t select(const Selection& selection) override {
    selection_ = selection;
    pool_->count_in(selection.batch.account);
    spill_->count_in(selection.batch.account);
    arrow::FieldVector fields;
    for (const int column : selection.columns) {
      fields.push_back(schema_->field(column));
    }
    if (file_ && std::ssize(fields) < schema_->num_fields() && batches_fit_in_memory()) {
      pool_->failure().rethrow_after([this] { leave_out_other_columns(); });
    }
    schema_ = arrow::schema(std::move(fields));
    return 0;
  }

  arrow_c::SharedArray next() override {
    std::shared_ptr<arrow::RecordBatch> slice;
    pool_->failure().rethrow_after([&] { slice = next_slice(); });
    return slice ? to_c_batch(*slice) : nullptr;
  }

  double progress() const override {
    if (file_) {
      return static_cast<double>(next_batch_) / std::max(file_->num_record_batches(), 1);
    }
    return size_ == 0 ? 0 : static_cast<double>(stream_bytes_->Tell().ValueOr(0)) / size_;
  }

 private:
  /// To leave out columns, libarrow allocates a whole record batch by itself, past the Spill.
  bool batches_fit_in_memory() const {
    const int64_t usual = take(file_bytes_->GetSize()) / std::max(file_->num_record_batches(), 1);
    return !spill_->is_needed_for(2 * usual);
  }

  int64_t bytes_taken() const { return pool_->total_bytes_allocated() + spill_->total_bytes(); }

  void leave_out_other_columns() {
    // To libarrow, no columns means all.
    std::vector<int>& columns = selection_.columns;
    options_.included_fields = columns.empty() ? std::vector{0} : columns;
    std::iota(columns.begin(), columns.end(), 0);
    file_ = take(arrow::ipc::RecordBatchFileReader::Open(file_bytes_, options_));
  }

  std::shared_ptr<arrow::RecordBatch> next_slice() {
    while (!batch_ || row_ == batch_->num_rows()) {
      if (!read_batch()) {
        return nullptr;
      }
    }
    spill_->evict();
    const bool is_tight =
        selection_.batch.account.room() / kRoomForSlices < static_cast<uint64_t>(batch_bytes_);
    const int64_t row_bytes = (batch_bytes_ / batch_->num_rows()) + 1;
    const size_t rows = is_tight ? (selection_.batch.bytes() / row_bytes) + 1 : selection_.rows;
    const auto slice = batch_->Slice(row_, std::min(rows, selection_.rows));
    row_ += slice->num_rows();
    validate(*slice, true);
    return is_tight ? copy_of(*slice) : slice;
  }

  std::shared_ptr<arrow::RecordBatch> copy_of(const arrow::RecordBatch& slice) const {
    arrow::ArrayVector columns;
    for (const std::shared_ptr<arrow::Array>& column : slice.columns()) {
      columns.push_back(take(arrow::Concatenate({column}, pool_.get())));
    }
    return arrow::RecordBatch::Make(slice.schema(), slice.num_rows(), std::move(columns));
  }

  /// Streams may be joined end to end.
  std::shared_ptr<arrow::RecordBatch> next_of_streams() {
    while (true) {
      if (std::shared_ptr<arrow::RecordBatch> batch = take(stream_->Next())) {
        return batch;
      }
      const int64_t end = take(stream_bytes_->Tell());
      auto next = arrow::ipc::RecordBatchStreamReader::Open(stream_bytes_, options_);
      if (!next.ok() && !next.status().IsIOError() && take(stream_bytes_->Tell()) == end) {
        return nullptr;
      }
      const auto earlier = std::exchange(stream_, take(std::move(next)));
      if (!stream_->schema()->Equals(earlier->schema())) {
        throw ArrowFailure("a second stream follows the first, and has other columns");
      }
    }
  }

  bool read_batch() {
    batch_.reset();
    row_ = 0;
    const int64_t before = bytes_taken();
    if (stream_) {
      batch_ = next_of_streams();
    } else if (next_batch_ < file_->num_record_batches()) {
      batch_ = take(file_->ReadRecordBatch(next_batch_++));
    }
    if (!batch_) {
      return false;
    }
    batch_bytes_ = bytes_taken() - before;
    batch_ = take(batch_->SelectColumns(selection_.columns));
    check(batch_->Validate());
    validate(*batch_, false);
    return true;
  }

  /// The importer trusts offsets, as it may a host's; those of a file must be checked first.
  static void validate(const arrow::RecordBatch& batch, bool flat) {
    for (int i = 0; i < batch.num_columns(); ++i) {
      if (is_flat(*batch.column(i)) == flat) {
        const arrow::Status status = as_validated(batch.column(i))->ValidateFull();
        check(status.ok() ? status
                          : status.WithMessage("column \"", batch.column_name(i),
                                               "\": ", status.message()));
      }
    }
  }

  std::shared_ptr<ArrowPool> pool_ = std::make_shared<ArrowPool>(ArrowPool::OnRefusal::Fail);
  std::shared_ptr<Spill> spill_;
  arrow::ipc::IpcReadOptions options_ = arrow::ipc::IpcReadOptions::Defaults();
  std::shared_ptr<arrow::Schema> schema_;
  /// Its columns are counted among those that the reader gives.
  Selection selection_;

  std::shared_ptr<arrow::io::RandomAccessFile> file_bytes_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  int next_batch_ = 0;

  std::shared_ptr<arrow::io::InputStream> stream_bytes_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  uint64_t size_;

  std::shared_ptr<arrow::RecordBatch> batch_;
  /// What it took to read that batch.
  int64_t batch_bytes_ = 0;
  int64_t row_ = 0;
};

}  // namespace

bool begins_as_ipc(std::string_view start) {
  return has_magic(start, kFileMagic) || start.starts_with(kStreamMagic);
}

std::unique_ptr<RecordFile> open_ipc_file(const RecordBytes& bytes) {
  return std::make_unique<IpcFile>(bytes);
}

}  // namespace tenon::io
