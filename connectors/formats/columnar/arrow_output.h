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
#include "connectors/formats/columnar/libarrow.h"

/// What the Parquet and the Arrow sink share. Only they include it.
namespace tenon::io {

/// A ByteWriter as libarrow's stream. No exception of the writer's passes through libarrow.
class ArrowOutput final : public arrow::io::OutputStream {
 public:
  ArrowOutput(ByteWriter& bytes, std::string_view format) : bytes_(&bytes), format_(format) {}

  /// Runs `action`, which calls libarrow, and throws what really went wrong.
  template <typename Action>
  void guard(Action action) {
    try {
      action();
    } catch (const std::exception& failure) {
      if (failure_) {
        std::rethrow_exception(failure_);
      }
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
    try {
      if (bytes_ != nullptr) {
        bytes_->write({static_cast<const char*>(data), static_cast<size_t>(size)});
      }
      position_ += size;
      return arrow::Status::OK();
    } catch (...) {
      failure_ = std::current_exception();
      abandon();
      return arrow::Status::IOError("the output failed");
    }
  }

 private:
  ByteWriter* bytes_;
  std::string_view format_;
  int64_t position_ = 0;
  std::exception_ptr failure_;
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
