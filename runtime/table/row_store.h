#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/arena.h"
#include "common/parallel.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {

/// Rows side by side, after the miss row. Growth moves them, so they are known by number.
class RowStore {
 public:
  explicit RowStore(const RowLayout& layout);
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore();

  const RowLayout& layout() const { return layout_; }
  char* at(uint32_t row) const { return base_ + (size_t{row} * stride_); }
  /// One more than the highest row number.
  uint32_t end() const { return end_; }
  size_t size() const { return end_ - 1 - free_.size(); }
  size_t bytes() const { return (size() * stride_) + string_bytes_; }

  uint8_t& flags(uint32_t row) const {
    return *reinterpret_cast<uint8_t*>(at(row) + layout_.flags);
  }
  /// One of the RowExtras, by its offset.
  uint32_t& number(uint32_t row, uint32_t offset) const {
    return *reinterpret_cast<uint32_t*>(at(row) + offset);
  }

  // A table is filled in runs, and never changes after that.

  /// Makes room for `count` more rows, and gives the place of the first.
  char* room(size_t count);
  void set_end(size_t end) { end_ = static_cast<uint32_t>(end); }
  /// Copies the long strings of some rows into `arena`.
  void copy_strings(char* first, size_t count, Arena& arena) const;
  void adopt(Arena arena);
  /// Moves each row to `places[row]`.
  void permute(const uint32_t* places, Parallelism parallelism);

  // A changing side takes rows one by one, and each owns its strings.

  uint32_t add(const char* packed);
  /// Makes the row a copy of `packed`, extras too. It stays chained.
  void overwrite(uint32_t row, const char* packed);
  void remove(uint32_t row);

 private:
  void own_strings(char* row);
  void free_strings(char* row);

  RowLayout layout_;
  size_t stride_;
  Buffer buffer_;
  char* base_ = nullptr;
  uint32_t end_ = 0;
  std::vector<uint32_t> free_;
  std::vector<Arena> arenas_;
  size_t string_bytes_ = 0;
  bool owns_strings_ = false;
};

}  // namespace tenon::runtime
