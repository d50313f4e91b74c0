// The kernels that lead each row to its group.

#include "codegen/operators/values.h"
#include "codegen/summary/fold_writer.h"

namespace tenon::codegen {
namespace {

using runtime::FoldCall;
using runtime::StringSlot;

/// For each size of a short string, the bits of a StringSlot that hold its text.
constexpr auto kTextMasks = [] {
  std::array<UInt128, StringSlot::kInlineBytes + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) {
    masks[size] = ((UInt128{1} << (8 * size)) - 1) << 32;
  }
  return masks;
}();

/// A key of one row. A string is also its StringSlot, so that a short one compares as a number.
struct RowKey {
  Type type;
  SqlValue value;
  Val slot;

  Val is_short() const { return value.size <= StringSlot::kInlineBytes; }
};

Val slot_of(FoldWriter& kernel, size_t column, const SqlValue& text) {
  Builder& builder = kernel.builder();
  const Val begin = kernel.column_member(column, Kind::Ptr, offsetof(runtime::ColumnView, values));
  const Val end =
      begin + kernel.column_member(column, Kind::I32, offsetof(runtime::ColumnView, text_end));
  const Var slot = builder.variable(builder.constant(Kind::I128, 0));
  const auto load_whole = [&] {
    const Val mask =
        builder.load_input_at(Kind::I128, builder.pointer(kTextMasks.data()), text.size);
    slot.set(((builder.load(Kind::I128, text.data) << 32) & mask) | text.size.resize(Kind::I128));
  };
  const auto pack = [&] {
    const Val memory = builder.scratch(sizeof(StringSlot));
    builder.call("pack_bytes", runtime::pack_bytes, memory, text.data, text.size);
    slot.set(builder.load(Kind::I128, memory));
  };
  builder.when_else(
      (text.size <= StringSlot::kInlineBytes) & (text.data + sizeof(StringSlot) <= end), load_whole,
      pack, Odds::Likely);
  return slot.get();
}

enum class Slots : uint8_t { Make, Reuse };

std::vector<RowKey> read_keys(FoldWriter& kernel, const runtime::KeyCode& code, Val row,
                              Slots slots) {
  Builder& builder = kernel.builder();
  std::vector<RowKey> keys;
  for (size_t index = 0, texts = 0; index < code.columns.size(); ++index) {
    const Type& type = code.layout.fields[index].type;
    RowKey& key =
        keys.emplace_back(type, zeroed_if_null(kernel.read(code.columns[index], type, row)));
    if (!type.is_bytes()) {
      continue;
    }
    const Val place = kernel.argument(Kind::Ptr, offsetof(FoldCall, texts)) +
                      ((row + (runtime::kFrame * texts++)) * sizeof(StringSlot));
    if (slots == Slots::Make) {
      key.slot = slot_of(kernel, code.columns[index], key.value);
      builder.store(place, key.slot);
    } else {
      key.slot = builder.load(Kind::I128, place);
      key.value.size = key.slot.resize(Kind::I32).resize(Kind::I64);
      key.value.data =
          builder.select(key.is_short(), place + offsetof(StringSlot, first_inline_bytes),
                         builder.load(Kind::Ptr, place + offsetof(StringSlot, pointer)));
    }
  }
  return keys;
}

TypedValue hashable(const RowKey& key) {
  if (!key.type.is_bytes()) {
    return {key.type, key.value};
  }
  Builder& builder = *key.slot.builder;
  const Val high = (key.slot >> 64).resize(Kind::I64) * runtime::kHashFactor;
  const Var word = builder.variable(key.slot.resize(Kind::I64) ^ high ^ (high >> 32));
  const auto hash_long = [&] {
    word.set(builder.call("hash_bytes", runtime::hash_bytes, key.value.data, key.value.size));
  };
  builder.when(!key.is_short(), hash_long, Odds::Unlikely);
  return {TypeId::BigInt, {word.get()}};
}

/// A NULL is zeros on both sides, so the values can be compared whether or not they are valid.
Val is_same_key(const RowKey& key, const runtime::RowLayout& layout, size_t field, Val group) {
  Builder& builder = *group.builder;
  const SqlValue stored = load_field(layout, field, group);
  if (!key.type.is_bytes()) {
    return (stored.valid == key.value.valid) & same_data(key.type, stored, key.value);
  }
  const Var same =
      builder.variable(builder.load(Kind::I128, group + layout.fields[field].offset) == key.slot);
  const auto compare_long = [&] {
    same.set(same_data(key.type, load_field(layout, field, group), key.value));
  };
  builder.when(!key.is_short(), compare_long, Odds::Unlikely);
  return (stored.valid == key.value.valid) & same.get();
}

void store_keys(std::span<const RowKey> keys, const runtime::RowLayout& layout, Val group) {
  Builder& builder = *group.builder;
  for (size_t field = 0; field < keys.size(); ++field) {
    const auto& [type, offset, bit] = layout.fields[field];
    builder.store(group + offset, keys[field].slot ? keys[field].slot : keys[field].value.data);
    const Val flags = group + (layout.flags + (bit / 8));
    builder.store(flags, builder.load(Kind::I8, flags) |
                             (keys[field].value.valid.resize(Kind::I8) << (bit % 8)));
  }
}

}  // namespace

void write_key_hashes(FoldWriter& kernel, const runtime::KeyCode& keys) {
  Builder& builder = kernel.builder();
  kernel.for_each_tuple([&](Val tuple) {
    std::vector<TypedValue> values;
    std::ranges::transform(read_keys(kernel, keys, tuple, Slots::Make), std::back_inserter(values),
                           hashable);
    builder.store_at(kernel.argument(Kind::Ptr, offsetof(FoldCall, hashes)), tuple,
                     hash_of(builder, values));
  });
  kernel.finish();
}

/// Linear probing. The runtime has made room for a new group for each tuple.
void write_group_search(FoldWriter& kernel, const runtime::KeyCode& keys, size_t stride) {
  Builder& builder = kernel.builder();
  const Val slots = kernel.argument(Kind::Ptr, offsetof(FoldCall, slots));
  const Val shift = kernel.argument(Kind::I64, offsetof(FoldCall, shift));
  const Var group_count =
      builder.variable(kernel.argument(Kind::I32, offsetof(FoldCall, group_count)));
  kernel.for_each_tuple([&](Val tuple) {
    const std::vector<RowKey> own = read_keys(kernel, keys, tuple, Slots::Reuse);
    const Val hash = builder.load_input_at(
        Kind::I64, kernel.argument(Kind::Ptr, offsetof(FoldCall, hashes)), tuple);
    const Var place = builder.variable(hash >> shift);
    const Var group = builder.variable(builder.i32(runtime::kNoGroup));
    Label look = builder.label("look");
    Label vacant = builder.label("vacant");
    Label done = builder.label("found");

    builder.place(look);
    const Val slot = builder.load_at(Kind::I64, slots, place.get());
    builder.jump_if(slot == 0, vacant, Odds::Unlikely);
    const auto compare = [&] {
      group.set(slot.resize(Kind::I32) - 1);
      const Val address = kernel.group_address(group.get().resize(Kind::I64), stride);
      Val same = builder.boolean(true);
      for (size_t field = 0; field < own.size(); ++field) {
        same = same & is_same_key(own[field], keys.layout, field, address);
      }
      builder.jump_if(same, done, Odds::Likely);
    };
    builder.when(((slot ^ hash) >> 32) == 0, compare, Odds::Likely);
    place.set((place.get() + 1) & (builder.i64(UINT64_MAX) >> shift));
    builder.jump(look);

    builder.place(vacant);
    group.set(runtime::kNoGroup);
    builder.jump_if(
        group_count.get() == kernel.argument(Kind::I32, offsetof(FoldCall, most_groups)), done,
        Odds::Unlikely);
    group.set(group_count.get());
    group_count.set(group.get() + 1);
    builder.store_at(slots, place.get(), (hash >> 32 << 32) | group_count.get().resize(Kind::I64));
    store_keys(own, keys.layout, kernel.group_address(group.get().resize(Kind::I64), stride));

    builder.place(done);
    builder.store_at(kernel.argument(Kind::Ptr, offsetof(FoldCall, groups)), tuple, group.get());
  });
  builder.store(builder.parameter(0) + offsetof(FoldCall, group_count), group_count.get());
  kernel.finish();
}

}  // namespace tenon::codegen
