#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/value.h"

namespace tenon {

struct TextPool;

/// How a column of VARCHAR is laid out, by Arrow's names.
enum class TextForm : uint8_t { Offsets, Views, Dictionary };

/// Values of one Storage, side by side. The value behind a NULL may be anything, but the offsets
/// of Bytes always ascend. Memory from a host has no slack: never read past the last value.
struct Column {
  Storage storage = Storage::Int32;
  /// One byte for each row, 1 or 0; null if no row is NULL.
  const uint8_t* valid = nullptr;
  const char* values = nullptr;
  /// For Bytes: row `i` is `values[offsets[i]]` up to `values[offsets[i + 1]]`.
  const int32_t* offsets = nullptr;
  /// Keeps the memory alive.
  std::shared_ptr<const void> owner;
  /// If set, it holds strings, but its values are views (Int128) or codes (Int32) that refer to
  /// this. Only the kernels that were written for plan::Source::as_given read such a column.
  std::shared_ptr<const TextPool> pool;

  bool is_null(size_t row) const { return valid != nullptr && valid[row] == 0; }

  template <typename T>
  T at(size_t row) const {
    T value;
    std::memcpy(static_cast<void*>(&value), values + (row * sizeof(T)), sizeof(T));
    return value;
  }
  std::string_view bytes_at(size_t row) const {
    return {values + offsets[row], static_cast<size_t>(offsets[row + 1] - offsets[row])};
  }
  /// Nothing for NULL.
  std::optional<Datum> datum_at(size_t row) const;

  /// The rows from `begin` on, without a copy.
  Column from(size_t begin) const;
};

/// Rows of a relation. A column that the query does not read may be left empty.
struct Batch {
  size_t rows = 0;
  std::vector<Column> columns;

  Batch slice(size_t begin, size_t count) const;
};

/// Makes a Column, value by value or a run at a time.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Storage storage) : storage_(storage), width_(size_of(storage)) {}

  size_t size() const { return size_; }
  /// Bytes of values so far.
  size_t value_bytes() const { return width_ > 0 ? size_ * width_ : text_size_; }

  void reserve(size_t rows) {
    if (rows > capacity_) {
      grow(rows);
    }
  }

  /// `T` is the C++ type of the Storage.
  template <typename T>
  void append(T value) {
    std::memcpy(extend(1), &value, sizeof value);
  }
  /// Throws error[limit] when the column would pass 2 GiB.
  void append_bytes(std::string_view bytes) {
    reserve(size_ + 1);
    std::copy(bytes.begin(), bytes.end(), text_room(bytes.size()));
    text_size_ += bytes.size();
    offsets_.data<int32_t>()[++size_] = static_cast<int32_t>(text_size_);
  }
  void append_null();
  /// Nothing stands for NULL.
  void append_datum(std::optional<Datum> datum);

  /// Adds `count` fixed-width values, which the caller writes to the result.
  char* extend(size_t count) {
    reserve(size_ + count);
    return values_.data() + (std::exchange(size_, size_ + count) * width_);
  }

  struct BytesRun {
    char* values;      ///< Of the whole column; Buffer::kSlack bytes past the run may be written.
    int32_t* offsets;  ///< `offsets[0]` is set; the caller writes the next `count`.
  };
  /// Adds `count` values of Bytes whose sizes add up to `bytes`.
  BytesRun extend_bytes(size_t count, size_t bytes);
  /// Gives back the bytes past the last offset, where `extend_bytes` was asked for too many.
  void trim_bytes() { text_size_ = offsets_.data<int32_t>()[size_]; }
  /// Says that about this much text is to come in all, so that it need not move.
  void expect_bytes(size_t bytes) { values_.expect(bytes, text_size_); }

  /// The validity bytes of the last `count` rows, all 1 until the caller changes them.
  uint8_t* validity_of_last(size_t count);

  /// Drops the rows from `size` on.
  void truncate(size_t size);

  /// See Buffer::leave_budget. For just before `finish`.
  void leave_budget();
  /// Leaves the builder empty.
  Column finish();

 private:
  void grow(size_t rows);
  char* text_room(size_t bytes) {
    if (text_size_ + bytes > text_capacity_) {
      grow_text(text_size_ + bytes);
    }
    return values_.data() + text_size_;
  }
  void grow_text(size_t bytes);

  Storage storage_;
  size_t width_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  size_t text_size_ = 0;
  size_t text_capacity_ = 0;
  /// Rows past this count have no validity byte yet, and are not NULL.
  size_t validity_size_ = 0;
  Buffer values_;
  Buffer offsets_;
  Buffer valid_;
};

}  // namespace tenon
