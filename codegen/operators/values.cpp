#include "codegen/operators/values.h"

#include <limits>

namespace tenon::codegen {
namespace {

using runtime::kHashFactor;
using runtime::kHashSeed;
using runtime::StringSlot;
using runtime::ValueArray;

/// The bits of a float, with one zero and one NaN.
Val canonical_bits(Val number) {
  Builder& builder = *number.builder;
  const Val quiet = builder.floating(number.kind(), std::numeric_limits<double>::quiet_NaN());
  const Kind bits = number.kind() == Kind::F32 ? Kind::I32 : Kind::I64;
  return builder.select(number == number, (number + 0).reinterpret(bits),
                        quiet.reinterpret(bits));  // NOLINT(misc-redundant-expression)
}

/// The length of an interval, modulo 2^64.
Val wrapped_micros(Val interval) {
  const Val months = interval.resize(Kind::I32).resize_signed(Kind::I64);
  const Val days = (interval >> 32).resize(Kind::I32).resize_signed(Kind::I64);
  return (((months * 30) + days) * 86'400'000'000) + (interval >> 64).resize(Kind::I64);
}

std::vector<Val> words_of(const TypedValue& key) {
  const Val data = key.value.data;
  if (key.type.is_bytes()) {
    return {data.builder->call("hash_bytes", runtime::hash_bytes, data, key.value.size)};
  }
  if (key.type.id == TypeId::Interval) {
    return {wrapped_micros(data)};
  }
  if (data.kind() == Kind::I128) {
    return {data.resize(Kind::I64), (data >> 64).resize(Kind::I64)};
  }
  return {(key.type.is_floating() ? canonical_bits(data) : data).resize(Kind::I64)};
}

}  // namespace

SqlValue load_field(const runtime::RowLayout& layout, size_t index, Val row, Val origin) {
  Builder& builder = *row.builder;
  const runtime::RowField& field = layout.fields[index];
  const Val flags = builder.load(Kind::I8, row + (layout.flags + (field.valid_bit / 8)));
  const Val valid = (flags & (1 << (field.valid_bit % 8))) != 0;
  const Val place = row + field.offset;
  if (!field.type.is_bytes()) {
    return {.data = builder.load(kind_of(field.type.storage()), place), .valid = valid};
  }
  const Val size = builder.load(Kind::I32, place).resize(Kind::I64);
  const Val pointer = builder.load(Kind::Ptr, place + offsetof(StringSlot, pointer));
  const Val outside = origin ? pointer + origin : pointer;
  return {builder.select(size <= StringSlot::kInlineBytes,
                         place + offsetof(StringSlot, first_inline_bytes), outside),
          size, valid};
}

void store_field(const runtime::RowLayout& layout, size_t index, Val row, const SqlValue& value) {
  const runtime::RowField& field = layout.fields[index];
  const SqlValue stored = zeroed_if_null(value);
  if (field.type.is_bytes()) {
    row.builder->call("pack_bytes", runtime::pack_bytes, row + field.offset, stored.data,
                      stored.size);
  } else {
    row.builder->store(row + field.offset, stored.data);
  }
}

SqlValue load_element(const Type& type, Val array, Val index) {
  Builder& builder = *array.builder;
  const Val valid = builder.load_at(Kind::Bool, array + offsetof(ValueArray, valid), index);
  if (!type.is_bytes()) {
    return {.data = builder.load_at(kind_of(type.storage()), array, index), .valid = valid};
  }
  const Val datum = array + (index * sizeof(Datum));
  return {builder.load(Kind::Ptr, datum), builder.load(Kind::I64, datum + offsetof(Datum, high)),
          valid};
}

void store_element(const Type& type, Val array, Val index, const SqlValue& value) {
  Builder& builder = *array.builder;
  builder.store_at(array + offsetof(ValueArray, valid), index, value.valid);
  if (type.is_bytes()) {
    const Val datum = array + (index * sizeof(Datum));
    builder.store(datum, value.data);
    builder.store(datum + offsetof(Datum, high), value.size);
  } else {
    builder.store_at(array, index, value.data);
  }
}

SqlValue zeroed_if_null(const SqlValue& value) {
  SqlValue zeroed = value;
  Val& decisive = value.size ? zeroed.size : zeroed.data;
  decisive = decisive.builder->select(value.valid, decisive, 0);
  return zeroed;
}

Val hash_of(Builder& builder, std::span<const TypedValue> values) {
  Val hash = builder.i64(kHashSeed);
  for (const TypedValue& value : values) {
    for (const Val word : words_of(value)) {
      const Val product =
          (hash ^ word).resize(Kind::I128) * builder.constant(Kind::I128, kHashFactor);
      hash = product.resize(Kind::I64) ^ (product >> 64).resize(Kind::I64);
    }
  }
  return hash;
}

Val same_data(const Type& type, const SqlValue& left, const SqlValue& right) {
  Builder& builder = *left.data.builder;
  if (type.is_bytes()) {
    return builder.call("same_bytes", runtime::same_bytes, left.data, left.size, right.data,
                        right.size);
  }
  return emit_comparison(builder, CompareOp::Equal, type, left, right);
}

Val same_value(const Type& type, const SqlValue& left, const SqlValue& right) {
  return (left.valid == right.valid) & (same_data(type, left, right) | !left.valid);
}

Val order_of(const Type& type, const SqlValue& value) {
  const Val data = value.data;
  Builder& builder = *data.builder;
  if (type.is_bytes()) {
    return builder.call("order_of_bytes", runtime::order_of_bytes, data, value.size);
  }
  if (type.is_floating()) {
    const Val bits = canonical_bits(data).resize_signed(Kind::I64);
    return builder.select(signed_less(bits, 0), bits ^ INT64_MAX, bits);
  }
  if (type.id == TypeId::Uuid) {
    return (data >> 64).resize(Kind::I64) ^ INT64_MIN;
  }
  if (data.kind() == Kind::I128) {
    const Val narrow = data.resize(Kind::I64);
    const Val nearest = builder.select(signed_less(data, 0), narrow.like(INT64_MIN), INT64_MAX);
    return builder.select(narrow.resize_signed(Kind::I128) == data, narrow, nearest);
  }
  return type.is_unsigned() ? data.resize(Kind::I64) ^ INT64_MIN : data.resize_signed(Kind::I64);
}

bool has_exact_order(const Type& type) {
  return !type.is_bytes() && type.storage() != Storage::Int128;
}

}  // namespace tenon::codegen
