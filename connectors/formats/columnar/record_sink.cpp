#include "connectors/formats/columnar/record_sink.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "connectors/threads/ordered_workers.h"

namespace tenon::io {
namespace {

constexpr size_t kFewestRows = 8192;
constexpr size_t kMostRows = 65'536;
constexpr size_t kMostBytes = size_t{8} << 20;
constexpr size_t kBatchesAhead = 4;

void append_rows(const Column& column, size_t rows, ColumnBuilder& builder) {
  if (column.storage == Storage::Bytes) {
    const int32_t first = column.offsets[0];
    const size_t size = column.offsets[rows] - first;
    const ColumnBuilder::BytesRun run = builder.extend_bytes(rows, size);
    const int32_t start = run.offsets[0];
    std::copy_n(column.values + first, size, run.values + start);
    for (size_t row = 1; row <= rows; ++row) {
      run.offsets[row] = start + (column.offsets[row] - first);
    }
  } else {
    std::memcpy(builder.extend(rows), column.values, rows * size_of(column.storage));
  }
  if (column.valid != nullptr) {
    std::memcpy(builder.validity_of_last(rows), column.valid, rows);
  }
}

class RecordSink final : public Sink {
 public:
  RecordSink(std::unique_ptr<ByteWriter> bytes, std::unique_ptr<RecordEncoder> encoder,
             const WriteRequest& request)
      : bytes_(std::move(bytes)),
        encoder_(std::move(encoder)),
        workers_(request.threads > 1 ? 1 : 0, kBatchesAhead) {
    for (const Field& column : request.columns) {
      gathered_.emplace_back(column.type.storage());
    }
  }

  void write(const Batch& batch) override {
    for (size_t begin = 0; begin < batch.rows;) {
      size_t count = std::min(batch.rows - begin, kMostRows);
      while (count > 1 && value_bytes(batch, begin, count) > kMostBytes) {
        count /= 2;
      }
      add(batch.slice(begin, count));
      begin += count;
    }
  }

  void flush() override {
    if (encoder_->can_be_read_early()) {
      submit_gathered();
      workers_.drain();
      bytes_->flush();
    }
  }

  uint64_t sync() override {
    submit_gathered();
    workers_.drain();
    return bytes_->sync();
  }

  bool can_resume() const override { return false; }

  void finish() override {
    submit_gathered();
    workers_.submit({.in_order = [this] { encoder_->close(); }});
    workers_.drain();
    bytes_->finish();
  }

 private:
  void add(Batch batch) {
    if (batch.rows >= kFewestRows && gathered_rows_ == 0) {
      submit(std::move(batch));
      return;
    }
    for (size_t i = 0; i < gathered_.size(); ++i) {
      append_rows(batch.columns[i], batch.rows, gathered_[i]);
    }
    gathered_rows_ += batch.rows;
    gathered_bytes_ += value_bytes(batch, 0, batch.rows);
    if (gathered_rows_ >= kFewestRows || gathered_bytes_ >= kMostBytes) {
      submit_gathered();
    }
  }

  void submit_gathered() {
    if (gathered_rows_ == 0) {
      return;
    }
    Batch batch{.rows = std::exchange(gathered_rows_, 0)};
    gathered_bytes_ = 0;
    for (ColumnBuilder& builder : gathered_) {
      batch.columns.push_back(builder.finish());
    }
    submit(std::move(batch));
  }

  void submit(Batch batch) {
    workers_.submit({.in_order = [this, batch = std::move(batch)]() mutable {
      encoder_->write(std::move(batch));
    }});
  }

  std::unique_ptr<ByteWriter> bytes_;
  std::unique_ptr<RecordEncoder> encoder_;
  std::vector<ColumnBuilder> gathered_;
  size_t gathered_rows_ = 0;
  size_t gathered_bytes_ = 0;
  OrderedWorkers workers_;
};

}  // namespace

std::unique_ptr<Sink> make_record_sink(std::unique_ptr<ByteWriter> bytes,
                                       std::unique_ptr<RecordEncoder> encoder,
                                       const WriteRequest& request) {
  return std::make_unique<RecordSink>(std::move(bytes), std::move(encoder), request);
}

size_t value_bytes(const Batch& batch, size_t begin, size_t count) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    bytes += column.offsets != nullptr ? column.offsets[begin + count] - column.offsets[begin]
                                       : count * size_of(column.storage);
  }
  return bytes;
}

}  // namespace tenon::io
