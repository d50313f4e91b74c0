#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>
#include <utility>

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "common/arrow/export.h"
#include "common/error.h"
#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/columnar/arrow_pool.h"
#include "connectors/formats/columnar/libarrow.h"
#include "connectors/portion.h"

/// What the Parquet and the Arrow sink share. Only they include it.
namespace tenon::io {

/// A ByteWriter as libarrow's stream, and the memory of the writer that fills it.
class ArrowOutput final : public arrow::io::OutputStream {
 public:
  ArrowOutput(ByteWriter& bytes, std::string_view format, const Host& host)
      : bytes_(&bytes), format_(format) {
    pool_->count_in(writing_account(host));
  }

  ArrowPool* pool() const { return pool_.get(); }

  /// Runs `action`, which calls libarrow, and throws what really went wrong.
  template <typename Action>
  void guard(Action action) {
    try {
      pool_->failure().rethrow_after(action);
    } catch (const std::exception& failure) {
      if (dynamic_cast<const Error*>(&failure) || dynamic_cast<const std::bad_alloc*>(&failure)) {
        throw;
      }
      throw Error(ErrorKind::Io, fmt::format("cannot write {}: {}", format_, failure.what()));
    }
  }

  /// Drops all further bytes, so that a writer's destructor cannot make a cut output look whole.
  void abandon() { bytes_ = nullptr; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    if (bytes_ == nullptr) {
      return arrow::Status::OK();
    }
    arrow::Status status = pool_->failure().keep_from(
        [&] { bytes_->write({static_cast<const char*>(data), static_cast<size_t>(size)}); });
    if (!status.ok()) {
      abandon();
    }
    return status;
  }

 private:
  ByteWriter* bytes_;
  std::string_view format_;
  int64_t position_ = 0;
  /// libparquet's encoders do not all survive a failed allocation. One call has a bounded batch,
  /// so its refusal can wait for its end.
  std::shared_ptr<ArrowPool> pool_ = std::make_shared<ArrowPool>(ArrowPool::OnRefusal::Allocate);
};

inline std::shared_ptr<arrow::Schema> to_arrow_schema(const Schema& columns) {
  ArrowSchema exported{};
  arrow_c::export_schema(columns, &exported);
  return take(arrow::ImportSchema(&exported));
}

inline std::shared_ptr<arrow::RecordBatch> to_arrow_batch(const Schema& columns, Batch batch,
                                                          std::shared_ptr<arrow::Schema> schema) {
  ArrowArray exported{};
  arrow_c::export_batch(columns, std::move(batch), &exported);
  return take(arrow::ImportRecordBatch(&exported, std::move(schema)));
}

}  // namespace tenon::io
