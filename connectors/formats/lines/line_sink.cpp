#include <algorithm>
#include <utility>
#include <vector>

#include "connectors/formats/lines/line_formatter.h"
#include "connectors/formats/registry/formats.h"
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

/// Cuts the rows into chunks, which any thread formats and writes in its turn.
class LineSink final : public Sink {
 public:
  LineSink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request, LineStyle style)
      : bytes_(std::move(bytes)),
        formatter_(request.columns, style),
        workers_(request.threads > 1 ? std::min(request.threads, kMostWorkers) : 0, kMostWorkers) {
    if (bytes_->file().length() == 0) {
      bytes_->write(formatter_.header());
    }
  }

  void write(const Batch& batch) override {
    for (size_t begin = 0; begin < batch.rows;) {
      size_t count = std::min(batch.rows - begin, kMostPieceRows);
      while (count > 1 && formatter_.estimate(batch, begin, count) > kChunkBytes) {
        count /= 2;
      }
      pieces_.push_back(batch.slice(begin, count));
      piece_bytes_ += formatter_.estimate(batch, begin, count);
      begin += count;
      if (piece_bytes_ >= kChunkBytes || pieces_.size() >= kMostPieces) {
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
    piece_bytes_ = 0;
    workers_.submit({std::move(format), [this, text] { bytes_->write(text->view()); }});
  }

  void drain() {
    if (!pieces_.empty()) {
      submit();
    }
    workers_.drain();
  }

  std::unique_ptr<ByteWriter> bytes_;
  LineFormatter formatter_;
  std::vector<Batch> pieces_;
  size_t piece_bytes_ = 0;
  OrderedWorkers workers_;
};

}  // namespace

std::unique_ptr<Sink> make_line_sink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request,
                                     LineStyle style) {
  return std::make_unique<LineSink>(std::move(bytes), request, style);
}

}  // namespace tenon::io
