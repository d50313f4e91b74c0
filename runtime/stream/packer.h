#pragma once

#include <array>
#include <optional>
#include <span>

#include "runtime/exec/kernel_call.h"
#include "runtime/table/changing_table.h"

namespace tenon::runtime {

/// Stored rows as the stream's own columns again. The columns that the side does not read are
/// empty.
Batch unpack(const RowStore& rows, const SideCode& code, size_t columns,
             std::span<const uint32_t> ids);

/// Packs up to a frame of a stream's rows for one side, and keeps the strings that they point to.
class Packer {
 public:
  explicit Packer(const SideCode& code) : code_(code), columns_(code.pipeline) {}

  void clear();
  /// Adds rows of the batch until one traps, or `string_limit` bytes have been computed. The batch
  /// must outlive them. The row of the trap is one of the batch.
  std::optional<Stop> add(const Batch& batch, size_t begin, uint32_t count, size_t string_limit);
  /// Forgets the last row.
  void pop() { --size_; }

  uint32_t size() const { return size_; }
  size_t string_bytes() const { return call_.string_bytes(); }
  char* row(uint32_t index) const { return rows_.data() + (size_t{index} * code_.layout.stride); }
  uint8_t& flags(uint32_t index) const {
    return *reinterpret_cast<uint8_t*>(row(index) + code_.layout.flags);
  }
  /// The rows as changes to the table, which is told which of their fields are NULL.
  std::span<const PackedRow> changes_for(ChangingTable& table);

 private:
  const SideCode& code_;
  ColumnViews columns_;
  Frame frame_{0, {kInOrder.data()}};
  KernelCall call_;
  Buffer rows_;
  uint32_t size_ = 0;
  uint64_t common_flags_ = ~uint64_t{0};
  std::array<PackedRow, kFrame> changes_;
};

}  // namespace tenon::runtime
