#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/arena.h"
#include "common/parallel.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {

class ImageReader;
class ImageWriter;

/// Rows side by side, after the miss row. Growth moves them, so they are known by number.
class RowStore {
 public:
  explicit RowStore(const RowLayout& layout, const Account& account = {});
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore();

  const RowLayout& layout() const { return layout_; }
  const Account& account() const { return account_; }
  char* at(size_t row) const { return base_ + (row * stride_); }
  /// One more than the highest row number.
  uint32_t end() const { return end_; }
  size_t size() const { return end_ - 1 - free_.size(); }
  size_t bytes() const { return (size() * stride_) + string_bytes_; }
  /// No string of this field is longer.
  size_t longest_string(const RowField& field) const { return longest_[field_of(field.offset)]; }
  /// If not, kReadableText bytes can be read from the start of any string.
  bool is_changing() const { return is_changing_; }
  void expect_changes() { is_changing_ = true; }

  /// Makes room for `count` rows past the end, of which the first `filled` are written already.
  void room(size_t count, size_t filled = 0);
  bool has_budget_for(size_t count) const { return count <= account_.room() / stride_; }

  uint8_t& flags(uint32_t row) const {
    return *reinterpret_cast<uint8_t*>(at(row) + layout_.flags);
  }
  /// One of the RowExtras, by its offset.
  uint32_t& number(uint32_t row, uint32_t offset) const {
    return *reinterpret_cast<uint32_t*>(at(row) + offset);
  }

  // A table is filled in runs, and never changes after that.

  /// Moves to where `count` more rows would fit, but reserves nothing for them.
  void expect(size_t count);
  /// Takes in rows that were written past the end.
  void extend(size_t count, std::span<const size_t> longest);
  /// Gives back the room that no row took.
  void trim() { buffer_.shrink(end_ * stride_); }
  /// Copies the long strings of some rows into `arena`. `longest` has the greatest size so far for
  /// each of RowLayout::strings, here and above.
  void copy_strings(char* first, size_t count, Arena& arena, std::span<size_t> longest) const;
  void adopt(Arena arena);
  /// Moves each row to `places[row]`, and may spoil those.
  void permute(uint32_t* places, Parallelism parallelism);

  /// Writes the rows with offsets for their pointers.
  void save(ImageWriter& image) const;
  /// Makes an empty store stand for the rows of an image, which must outlive it.
  void map(ImageReader& image);
  /// As TableView::origin.
  uintptr_t origin() const { return origin_; }

  // A changing side takes rows one by one, and each owns its strings.

  /// Makes room for `count` calls of `add`. Their strings are for the caller to reserve.
  void room_to_add(size_t count) { room(beyond_free(count)); }
  /// What it holds outside its own reservation, and what adding a row would add to that.
  /// Each row pays for its place in the list of free ones, so that removing it takes nothing.
  size_t loose_bytes() const { return string_bytes_ + (end_ * sizeof(uint32_t)); }
  size_t loose_bytes_of(const char* packed) const;
  /// The same for `count` calls of `add`, without their strings.
  size_t loose_bytes_to_add(size_t count) const { return beyond_free(count) * sizeof(uint32_t); }

  uint32_t add(const char* packed);
  /// Makes the row a copy of `packed`, extras too. It stays chained.
  void overwrite(uint32_t row, const char* packed);
  void remove(uint32_t row);

 private:
  size_t beyond_free(size_t count) const { return count - std::min(count, free_.size()); }
  size_t field_of(uint32_t offset) const {
    return std::ranges::find(layout_.strings, offset) - layout_.strings.begin();
  }
  void permute_in_place(uint32_t* places);
  void own_strings(char* row);
  void free_strings(char* row);

  RowLayout layout_;
  size_t stride_;
  Account account_;
  Buffer buffer_;
  char* base_ = nullptr;
  uintptr_t origin_ = 0;
  uint32_t end_ = 0;
  std::vector<uint32_t> free_;
  std::vector<Arena> arenas_;
  size_t string_bytes_ = 0;
  std::vector<size_t> longest_;
  bool is_changing_ = false;
  bool owns_strings_ = false;
};

}  // namespace tenon::runtime
