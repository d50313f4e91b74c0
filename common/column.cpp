#include "common/column.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/error.h"
#include "common/text_pool.h"

namespace tenon {
namespace {

struct ColumnMemory {
  Buffer values;
  Buffer offsets;
  Buffer valid;
};

}  // namespace

std::optional<Datum> Column::datum_at(size_t row) const {
  if (is_null(row)) {
    return std::nullopt;
  }
  if (pool != nullptr) {
    return Datum::of_bytes(pool->text_at(values, row));
  }
  if (storage == Storage::Bytes) {
    return Datum::of_bytes(bytes_at(row));
  }
  Datum datum;
  std::memcpy(static_cast<void*>(&datum), values + (row * size_of(storage)), size_of(storage));
  return datum;
}

Column Column::from(size_t begin) const {
  Column rest = *this;
  if (valid != nullptr) {
    rest.valid += begin;
  }
  if (offsets != nullptr) {
    rest.offsets += begin;
  } else if (values != nullptr) {
    rest.values += begin * size_of(storage);
  }
  return rest;
}

Batch Batch::slice(size_t begin, size_t count) const {
  Batch part{.rows = count};
  part.columns.reserve(columns.size());
  for (const Column& column : columns) {
    part.columns.push_back(column.from(begin));
  }
  return part;
}

void ColumnBuilder::append_null() {
  append_datum(Datum{});
  *validity_of_last(1) = 0;
}

void ColumnBuilder::append_datum(std::optional<Datum> datum) {
  if (!datum) {
    append_null();
  } else if (storage_ == Storage::Bytes) {
    append_bytes(datum->bytes());
  } else {
    std::memcpy(extend(1), &*datum, width_);
  }
}

ColumnBuilder::BytesRun ColumnBuilder::extend_bytes(size_t count, size_t bytes) {
  reserve(std::max<size_t>(size_ + count, 1));
  text_room(bytes);
  text_size_ += bytes;
  return {values_.data(), offsets_.data<int32_t>() + std::exchange(size_, size_ + count)};
}

uint8_t* ColumnBuilder::validity_of_last(size_t count) {
  valid_.reserve(capacity_, validity_size_);
  std::memset(valid_.data() + validity_size_, 1, size_ - validity_size_);
  validity_size_ = size_;
  return valid_.data<uint8_t>() + (size_ - count);
}

void ColumnBuilder::truncate(size_t size) {
  if (size >= size_) {
    return;
  }
  size_ = size;
  validity_size_ = std::min(validity_size_, size);
  if (storage_ == Storage::Bytes) {
    text_size_ = offsets_.data<int32_t>()[size];
  }
}

void ColumnBuilder::leave_budget() {
  for (Buffer* buffer : {&values_, &offsets_, &valid_}) {
    buffer->leave_budget();
  }
}

Column ColumnBuilder::finish() {
  reserve(1);
  const bool has_nulls = validity_size_ > 0;
  if (has_nulls) {
    validity_of_last(0);
  }
  auto memory =
      std::make_shared<ColumnMemory>(std::move(values_), std::move(offsets_), std::move(valid_));
  *this = ColumnBuilder(storage_);
  return {.storage = storage_,
          .valid = has_nulls ? memory->valid.data<uint8_t>() : nullptr,
          .values = memory->values.data(),
          .offsets = memory->offsets.data<int32_t>(),
          .owner = std::move(memory)};
}

void ColumnBuilder::grow(size_t rows) {
  if (width_ > 0) {
    values_.reserve(rows * width_, size_ * width_);
    capacity_ = values_.capacity() / width_;
    return;
  }
  offsets_.reserve((rows + 1) * sizeof(int32_t),
                   capacity_ == 0 ? 0 : (size_ + 1) * sizeof(int32_t));
  offsets_.data<int32_t>()[0] = 0;
  capacity_ = (offsets_.capacity() / sizeof(int32_t)) - 1;
  values_.reserve(0, 0);
}

void ColumnBuilder::grow_text(size_t bytes) {
  if (bytes > INT32_MAX) {
    throw Error(ErrorKind::Limit, "one batch holds more than 2 GiB of text in a column");
  }
  values_.reserve(bytes, text_size_);
  text_capacity_ = std::min<size_t>(values_.capacity(), INT32_MAX);
}

}  // namespace tenon
