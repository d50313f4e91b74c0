#include "connectors/formats/lines/line_sink.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "connectors/formats/lines/line_formatter.h"
#include "connectors/threads/ordered_workers.h"

namespace tenon::io {
namespace {

/// Text of this size is still in the cache when the kernel copies it.
constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr size_t kMostPieceRows = 2048;
/// Each small piece may keep a large batch alive.
constexpr size_t kMostPieces = 32;
/// More would only wait for their turn to write.
constexpr size_t kMostWorkers = 8;
/// Each worker has one, and one waits for it. A chunk may be nearly twice its size.
constexpr size_t kMostChunks = 4 * kMostWorkers;
/// A queue holds values and their text, which has room for escapes.
constexpr size_t kQueueCopies = 2;

/// Cuts the rows into chunks, which any thread formats and writes in its turn.
class LineSink final : public Sink {
 public:
  LineSink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request, LineStyle style)
      : bytes_(std::move(bytes)),
        formatter_(request.columns, style),
        piece_rows_(std::min(kMostPieceRows, request.host.thresholds.batch_rows)),
        chunk_{writing_account(request.host),
               std::min(kChunkBytes, request.host.thresholds.batch_bytes), kQueueCopies},
        workers_(request.threads > 1 ? std::min(request.threads, kMostWorkers) : 0, kMostWorkers,
                 {chunk_.account, kMostChunks * chunk_.threshold, kQueueCopies}) {
    if (bytes_->file().length() == 0) {
      bytes_->write(formatter_.header());
    }
  }

  void write(const Batch& batch) override {
    const size_t chunk_bytes = chunk_.bytes();
    for (size_t begin = 0; begin < batch.rows;) {
      const size_t count = formatter_.rows_in(chunk_bytes, batch, begin, piece_rows_);
      pieces_.push_back(batch.slice(begin, count));
      piece_bytes_ += formatter_.estimate(batch, begin, count);
      begin += count;
      if (piece_bytes_ >= chunk_bytes || pieces_.size() >= kMostPieces) {
        submit();
      }
    }
  }

  void flush() override {
    drain();
    bytes_->flush();
  }

  uint64_t sync() override {
    drain();
    return bytes_->sync();
  }

  uint64_t write_out() override {
    flush();
    return bytes_->file().length();
  }

  bool can_resume() const override { return bytes_->file().can_resume(); }

  void finish() override {
    drain();
    bytes_->finish();
  }

 private:
  void submit() {
    auto text = std::make_shared<TextBuffer>();
    auto format = [this, text, pieces = std::exchange(pieces_, {})] {
      for (const Batch& piece : pieces) {
        formatter_.append(piece, *text);
      }
    };
    workers_.submit({.in_parallel = std::move(format),
                     .in_order = [this, text] { bytes_->write(text->view()); },
                     .bytes = std::exchange(piece_bytes_, 0)});
  }

  void drain() {
    if (!pieces_.empty()) {
      submit();
    }
    workers_.drain();
  }

  std::unique_ptr<ByteWriter> bytes_;
  LineFormatter formatter_;
  size_t piece_rows_;
  Portion chunk_;
  std::vector<Batch> pieces_;
  size_t piece_bytes_ = 0;
  OrderedWorkers workers_;
};

}  // namespace

std::unique_ptr<Sink> make_line_sink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request,
                                     LineStyle style) {
  style.escape_formulas = request.escape_formulas;
  style.is_one_column = request.columns.size() == 1;
  return std::make_unique<LineSink>(std::move(bytes), request, style);
}

}  // namespace tenon::io
