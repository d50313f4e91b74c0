#include <algorithm>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <sys/mman.h>

#include "connectors/formats/columnar/bridge.h"
#include "connectors/formats/columnar/record_file.h"

namespace tenon::io {
namespace {

constexpr std::string_view kFileMagic = "ARROW1";
constexpr int64_t kMostBatchRows = 16'384;
/// A larger file is mapped, because one of its record batches may be as large as itself.
constexpr uint64_t kLargestUnmapped = uint64_t{16} << 20;

class PipeStream final : public arrow::io::InputStream {
 public:
  explicit PipeStream(std::shared_ptr<RawInput> input) : input_(std::move(input)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    const auto got = static_cast<int64_t>(input_->read(static_cast<char*>(out), count));
    position_ += got;
    return got;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer,
                          arrow::AllocateResizableBuffer(count, arrow_memory()));
    ARROW_ASSIGN_OR_RAISE(const int64_t got, Read(count, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got));
    return buffer;
  }

 private:
  std::shared_ptr<RawInput> input_;
  int64_t position_ = 0;
};

class Mapping final : public arrow::Buffer {
 public:
  using arrow::Buffer::Buffer;
  ~Mapping() override { munmap(start(), size_); }

  /// Gives the pages back. One that is still in use is read again from the file.
  void evict() const { madvise(start(), size_, MADV_DONTNEED); }

 private:
  void* start() const { return const_cast<uint8_t*>(data_); }
};

/// Whether checking a slice of the column costs no more than the slice.
bool is_flat(const arrow::Array& column) {
  return column.data()->child_data.empty() && !column.data()->dictionary;
}

/// UTF-8 is checked later: faster, and where a bad row can be named.
std::shared_ptr<arrow::Array> without_utf8(const std::shared_ptr<arrow::Array>& column) {
  switch (column->type_id()) {
    case arrow::Type::STRING:
      return take(column->View(arrow::binary()));
    case arrow::Type::LARGE_STRING:
      return take(column->View(arrow::large_binary()));
    default:
      return column;
  }
}

class IpcFile final : public RecordFile {
 public:
  explicit IpcFile(const std::shared_ptr<RawInput>& input) {
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    options.memory_pool = arrow_memory();
    if (input->peek(kFileMagic.size()) == kFileMagic) {
      input->spool();
      file_ = take(arrow::ipc::RecordBatchFileReader::Open(open_seekable(*input), options));
      schema_ = file_->schema();
      return;
    }
    if (input->is_seekable()) {
      bytes_ = open_seekable(*input);
      size_ = input->size();
    } else {
      bytes_ = std::make_shared<PipeStream>(input);
    }
    stream_ = take(arrow::ipc::RecordBatchStreamReader::Open(bytes_, options));
    schema_ = stream_->schema();
  }

  arrow_c::Owned<ArrowSchema> schema() const override { return to_c_schema(*schema_); }

  uint64_t select(const std::vector<int>& columns, uint64_t /*skip*/, size_t /*threads*/) override {
    arrow::FieldVector fields;
    for (const int column : columns) {
      fields.push_back(schema_->field(column));
    }
    schema_ = arrow::schema(std::move(fields));
    columns_ = columns;
    return 0;
  }

  arrow_c::SharedArray next() override {
    while (!batch_ || row_ == batch_->num_rows()) {
      if (!read_batch()) {
        return nullptr;
      }
    }
    if (mapping_) {
      mapping_->evict();
    }
    const std::shared_ptr<arrow::RecordBatch> slice = batch_->Slice(row_, kMostBatchRows);
    row_ += slice->num_rows();
    validate(*slice, true);
    return to_c_batch(*slice);
  }

  double progress() const override {
    if (file_) {
      return static_cast<double>(next_batch_) / std::max(file_->num_record_batches(), 1);
    }
    return size_ == 0 ? 0 : static_cast<double>(bytes_->Tell().ValueOr(0)) / size_;
  }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> open_seekable(const RawInput& input) {
    auto file = take(arrow::io::ReadableFile::Open(input.duplicate(), arrow_memory()));
    if (input.size() > kLargestUnmapped) {
      void* start = mmap(nullptr, input.size(), PROT_READ, MAP_SHARED, file->file_descriptor(), 0);
      if (start != MAP_FAILED) {
        mapping_ = std::make_shared<Mapping>(static_cast<const uint8_t*>(start), input.size());
        return std::make_shared<arrow::io::BufferReader>(mapping_);
      }
    }
    return file;
  }

  bool read_batch() {
    batch_.reset();
    row_ = 0;
    if (stream_) {
      batch_ = take(stream_->Next());
    } else if (next_batch_ < file_->num_record_batches()) {
      batch_ = take(file_->ReadRecordBatch(next_batch_++));
    }
    if (!batch_) {
      return false;
    }
    batch_ = take(batch_->SelectColumns(columns_));
    check(batch_->Validate());
    validate(*batch_, false);
    return true;
  }

  /// The importer trusts offsets, as it may a host's; those of a file must be checked first.
  static void validate(const arrow::RecordBatch& batch, bool flat) {
    for (int i = 0; i < batch.num_columns(); ++i) {
      if (is_flat(*batch.column(i)) == flat) {
        const arrow::Status status = without_utf8(batch.column(i))->ValidateFull();
        check(status.ok() ? status
                          : status.WithMessage("column \"", batch.column_name(i),
                                               "\": ", status.message()));
      }
    }
  }

  std::shared_ptr<Mapping> mapping_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> columns_;

  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  int next_batch_ = 0;

  std::shared_ptr<arrow::io::InputStream> bytes_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  uint64_t size_ = 0;

  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t row_ = 0;
};

}  // namespace

std::unique_ptr<RecordFile> open_ipc_file(const std::shared_ptr<RawInput>& input) {
  return std::make_unique<IpcFile>(input);
}

}  // namespace tenon::io
