#include "runtime/stream/packer.h"

#include "common/invariant.h"
#include "runtime/exec/gather.h"

namespace tenon::runtime {

Batch unpack(const RowStore& rows, const SideCode& code, size_t columns,
             std::span<const uint32_t> ids) {
  // The output may share these columns, and so a host may keep them. Callers bound their size.
  const Account none;
  const AccountScope uncounted(none);
  Batch batch{ids.size(), std::vector<Column>(columns)};
  for (size_t index = 0; index < code.column_fields.size(); ++index) {
    const RowField& field = code.layout.fields[code.column_fields[index]];
    ColumnBuilder builder(field.type.storage());
    gather_field(builder, rows, field, ids);
    batch.columns[code.pipeline.columns[index]] = builder.finish();
  }
  return batch;
}

void Packer::clear() {
  size_ = 0;
  common_flags_ = ~uint64_t{0};
  call_.forget_strings();
}

std::optional<Stop> Packer::add(const Batch& batch, size_t begin, uint32_t count,
                                size_t string_limit) {
  invariant(size_ + count <= kFrame, "at most a frame of changes is packed");
  const size_t stride = code_.layout.stride;
  rows_.reserve((size_ + count) * stride, size_ * stride);
  columns_.point_at(batch, begin);
  frame_.count = count;
  Call& call = call_.begin({.columns = columns_.data(), .string_limit = string_limit}, frame_);
  call.packed = row(size_);
  std::optional<Stop> trap = call_.stop_for(code_.pack(&call), frame_);
  invariant(call.produced == call.position, "each change of a stream leaves one row");
  size_ += call.produced;
  common_flags_ &= call.common_flags;
  if (trap) {
    trap->row += begin;
  }
  return trap;
}

std::span<const PackedRow> Packer::changes_for(ChangingTable& table) {
  table.note_flags(common_flags_);
  table.prepare(row(0), size_, changes_);
  return {changes_.data(), size_};
}

}  // namespace tenon::runtime
