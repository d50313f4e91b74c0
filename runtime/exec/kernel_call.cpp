#include "runtime/exec/kernel_call.h"

#include <new>

#include "common/invariant.h"
#include "common/text_pool.h"

namespace tenon::runtime {
namespace {

ColumnView view_of(const Column& column, size_t begin, size_t rows) {
  const uint8_t* valid = column.valid == nullptr ? kAllValid.data() : column.valid + begin;
  if (column.storage == Storage::Bytes) {
    return {.values = column.values,
            .valid = valid,
            .offsets = column.offsets + begin,
            .text_end = column.offsets[rows],
            .codes = kInOrder.data()};
  }
  const char* const values = column.values + (begin * size_of(column.storage));
  if (column.pool != nullptr && column.pool->form == TextForm::Dictionary) {
    return {.values = column.pool->entries.values,
            .valid = valid,
            .offsets = column.pool->entries.offsets,
            .codes = reinterpret_cast<const uint32_t*>(values)};
  }
  return {.values = values,
          .valid = valid,
          .is_wide = column.storage == Storage::Int128,
          .pool = column.pool.get()};
}

}  // namespace

void ColumnViews::point_at(const Batch& batch, size_t begin) {
  invariant(views_.size() <= batch.columns.size(), "a batch has the columns that are read");
  for (const size_t column : columns_) {
    views_[column] = view_of(batch.columns[column], begin, batch.rows);
  }
}

void throw_failure(CallContext& context) {
  context.has_failed = false;
  if (context.failure) {
    std::rethrow_exception(std::exchange(context.failure, nullptr));
  }
  throw std::bad_alloc();
}

Call& KernelCall::begin(const KernelInputs& inputs, const Frame& frame) {
  invariant(frame.count <= kFrame, "a frame fits the arrays of a kernel");
  call_.columns = inputs.columns;
  call_.tables = inputs.tables;
  call_.string_limit = inputs.string_limit;
  call_.ids = frame.ids.data();
  call_.items = inputs.items;
  functions_.now = inputs.now;
  call_.count = frame.count;
  call_.context = &functions_;
  call_.position = 0;
  call_.row = 0;
  return call_;
}

std::optional<Stop> KernelCall::stop_for(Status status, const Frame& frame) {
  if (functions_.has_failed) {
    throw_failure(functions_);
  }
  if (status == Status::Done || status == Status::Full) {
    return std::nullopt;
  }
  invariant(call_.position < frame.count, "a kernel stops at a tuple of its frame");
  return Stop{status, frame.ids[0][call_.position], std::exchange(functions_.trap_reason, {})};
}

}  // namespace tenon::runtime
