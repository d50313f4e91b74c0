#include "connectors/formats/columnar/record_sink.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "common/text_pool.h"
#include "connectors/portion.h"
#include "connectors/threads/ordered_workers.h"

namespace tenon::io {
namespace {

constexpr size_t kFewestRows = 8192;
constexpr size_t kBatchesAhead = 4;
/// Those, the one being encoded, and the one being gathered.
constexpr size_t kBatchCopies = kBatchesAhead + 2;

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
        thresholds_(request.host.thresholds),
        batch_{writing_account(request.host), thresholds_.batch_bytes, kBatchCopies},
        workers_(request.threads > 1 ? 1 : 0, kBatchesAhead,
                 {batch_.account, kBatchCopies * batch_.threshold}) {
    for (const Field& column : request.columns) {
      gathered_.emplace_back(column.type.storage());
    }
  }

  void write(const Batch& batch) override {
    // A batch of the join's may pass its threshold by a frame, and is best left whole.
    const size_t most_rows = thresholds_.batch_rows + thresholds_.frame_rows;
    for (size_t begin = 0; begin < batch.rows;) {
      const auto bytes_of = [&](size_t rows) { return value_bytes(batch, begin, rows); };
      const size_t count =
          rows_within(batch_.bytes(), std::min(batch.rows - begin, most_rows), bytes_of);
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
  bool is_enough(size_t rows, size_t bytes) const {
    return rows >= std::min(kFewestRows, thresholds_.batch_rows) || bytes >= batch_.bytes();
  }

  void add(Batch batch) {
    const size_t bytes = value_bytes(batch, 0, batch.rows);
    if (gathered_rows_ == 0 && is_enough(batch.rows, bytes)) {
      submit(std::move(batch));
      return;
    }
    const AccountScope scope(batch_.account);
    for (size_t i = 0; i < gathered_.size(); ++i) {
      append_rows(with_offsets(batch.columns[i], batch.rows), batch.rows, gathered_[i]);
    }
    gathered_rows_ += batch.rows;
    gathered_bytes_ += bytes;
    if (is_enough(gathered_rows_, gathered_bytes_)) {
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
    const size_t bytes = value_bytes(batch, 0, batch.rows);
    auto encode = [this, batch = std::move(batch)]() mutable { encoder_->write(std::move(batch)); };
    workers_.submit({.in_order = std::move(encode), .bytes = bytes});
  }

  std::unique_ptr<ByteWriter> bytes_;
  std::unique_ptr<RecordEncoder> encoder_;
  Thresholds thresholds_;
  Portion batch_;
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

}  // namespace tenon::io
