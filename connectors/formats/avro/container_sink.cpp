#include <random>
#include <utility>

#include "connectors/formats/avro/block_codec.h"
#include "connectors/formats/avro/container.h"
#include "connectors/formats/avro/value_writer.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;
/// The one compression that every reader must know.
constexpr std::string_view kWrittenCodec = "deflate";

class ContainerSink final : public Sink {
 public:
  ContainerSink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request)
      : bytes_(std::move(bytes)), columns_(request.columns) {
    for (std::random_device random; sync_.size() < kSyncBytes;) {
      put_raw(random(), sync_);
    }
    std::string header(kContainerMagic);
    put_long(2, header);
    put_bytes("avro.schema", header);
    put_bytes(row_schema(columns_, request.host.warn), header);
    put_bytes("avro.codec", header);
    put_bytes(kWrittenCodec, header);
    put_long(0, header);
    bytes_->write(header + sync_);
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      put_row(columns_, batch, row, block_);
      ++rows_;
      if (block_.size() >= kBlockBytes) {
        end_block();
      }
    }
  }

  void flush() override {
    end_block();
    bytes_->flush();
  }

  uint64_t sync() override {
    end_block();
    return bytes_->sync();
  }

  bool can_resume() const override { return false; }

  void finish() override {
    end_block();
    bytes_->finish();
  }

 private:
  void end_block() {
    if (rows_ == 0) {
      return;
    }
    std::string framed;
    put_long(std::exchange(rows_, 0), framed);
    put_bytes(codec_.compress(block_), framed);
    block_.clear();
    bytes_->write(framed + sync_);
  }

  std::unique_ptr<ByteWriter> bytes_;
  Schema columns_;
  BlockCodec codec_{kWrittenCodec};
  std::string sync_;
  std::string block_;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_container_sink(std::unique_ptr<ByteWriter> bytes,
                                          const WriteRequest& request) {
  return std::make_unique<ContainerSink>(std::move(bytes), request);
}

}  // namespace tenon::io::avro
