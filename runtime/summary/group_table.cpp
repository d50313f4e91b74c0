#include "runtime/summary/group_table.h"

#include <bit>

#include "common/error.h"
#include "runtime/summary/columns.h"
#include "runtime/table/table.h"

namespace tenon::runtime {
namespace {

/// A slot holds 32 bits of the hash, from which its place must follow.
constexpr size_t kMostGroups = size_t{1} << 31;

uint64_t shift_for(size_t slots) {
  return std::countl_zero(slots) + 1;
}

}  // namespace

GroupTable::GroupTable(const GroupCode& code, const Account& account)
    : code_(code),
      account_(account),
      rows_(account, 0),
      strings_(account),
      texts_(code.keys.layout.strings.size() * kFrame * sizeof(StringSlot)) {
  if (code.keys.columns.empty()) {
    make_room(1);
    size_ = 1;
  }
}

void GroupTable::make_room(size_t groups) {
  if (groups > kMostGroups) {
    throw Error(ErrorKind::Limit, "there are more than 2^31 groups in memory", {},
                "SET memory_limit lower, so that they spill");
  }
  if (groups > cleared_) {
    rows_.reserve(groups * code_.stride, cleared_ * code_.stride);
    std::memset(row(cleared_), 0, (groups - cleared_) * code_.stride);
    cleared_ = groups;
  }
  if (2 * groups > slot_count_) {
    grow_index(std::bit_ceil(2 * groups));
  }
}

/// The high bits of a hash are its place, so both arrays are passed through in order.
void GroupTable::grow_index(size_t slots) {
  Buffer larger(account_, slots * sizeof(uint64_t));
  auto* const target = larger.data<uint64_t>();
  std::fill_n(target, slots, 0);
  for (const uint64_t slot : std::span(slots_.data<uint64_t>(), slot_count_)) {
    if (slot == 0) {
      continue;
    }
    size_t place = slot >> shift_for(slots);
    while (target[place] != 0) {
      place = (place + 1) & (slots - 1);
    }
    target[place] = slot;
  }
  slots_ = std::move(larger);
  slot_count_ = slots;
}

void GroupTable::find(FoldCall& call, bool may_add) {
  if (code_.keys.columns.empty()) {
    std::fill_n(call.groups, call.count, 0);
    call.table = rows_.data();
    return;
  }
  make_room(size_ + (may_add ? call.count : 0));
  call.table = rows_.data();
  call.texts = texts_.data<StringSlot>();
  call.slots = slots_.data<uint64_t>();
  call.shift = shift_for(slot_count_);
  call.group_count = size_;
  call.most_groups = may_add ? kNoGroup : size_;
  code_.keys.hash(&call);
  if (bytes() > kCachedBytes) {
    // The loads of a short loop overlap, so the search then finds its slots and rows in the cache.
    for (uint32_t tuple = 0; tuple < call.count; ++tuple) {
      call.groups[tuple] = static_cast<uint32_t>(call.slots[call.hashes[tuple] >> call.shift]);
    }
    std::ranges::for_each(std::span(call.groups, call.count),
                          [](uint32_t& entry) { entry -= entry > 0 ? 1 : 0; });
    touch_rows(rows_.data(), code_.stride, call.groups, call.count);
  }
  code_.keys.find(&call);
  own_strings(std::exchange(size_, call.group_count), call.group_count);
}

void GroupTable::own_strings(size_t begin, size_t end) {
  for (const uint32_t offset : code_.keys.layout.strings) {
    for (size_t group = begin; group < end; ++group) {
      char* const slot = row(group) + offset;
      if (const std::string_view text = string_in(slot); text.size() > StringSlot::kInlineBytes) {
        store(slot + offsetof(StringSlot, pointer),
              reinterpret_cast<uintptr_t>(&strings_.copy(text).front()));
      }
    }
  }
}

size_t GroupTable::text_bytes(size_t group) const {
  return std::ranges::fold_left(
      code_.keys.layout.strings, size_t{0},
      [&](size_t bytes, uint32_t offset) { return bytes + load<uint32_t>(row(group) + offset); });
}

Batch GroupTable::keys_of(size_t begin, size_t end) const {
  const RowLayout& layout = code_.keys.layout;
  Batch keys{.rows = end - begin};
  for (const RowField& field : layout.fields) {
    ColumnBuilder column(field.type.storage());
    column.reserve(keys.rows);
    if (field.type.is_bytes()) {
      for (size_t group = begin; group < end; ++group) {
        column.append_bytes(string_in(row(group) + field.offset));
      }
    } else {
      with_width(field.type.storage(), [&, values = column.extend(keys.rows)](auto width) {
        for (size_t group = begin; group < end; ++group) {
          std::memcpy(values + ((group - begin) * width), row(group) + field.offset, width);
        }
      });
    }
    for (size_t group = begin; group < end; ++group) {
      if (!layout.is_valid(row(group), field)) {
        *column.validity_of_last(end - group) = 0;
      }
    }
    keys.columns.push_back(column.finish());
  }
  return keys;
}

}  // namespace tenon::runtime
