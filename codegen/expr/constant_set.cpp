#include "codegen/expr/constant_set.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "codegen/expr/values.h"
#include "codegen/ir/module.h"
#include "common/arena.h"

namespace tenon::codegen {
namespace {

constexpr size_t kLongestChain = 8;

template <typename T>
Datum floating_key(T value) {
  // Adding zero turns -0.0 into 0.0.
  return Datum::of(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + 0);
}

/// A hash set with linear probing, at most a quarter full.
class ConstantSet {
 public:
  ConstantSet(const Type& type, std::span<const Value* const> members)
      : type_(type.id), is_bytes_(type.is_bytes()), slots_(slots_for(members)) {
    for (const Value* member : members) {
      const Datum datum = member->datum();
      const Datum key = is_bytes_ ? Datum::of_bytes(strings_.copy(datum.bytes())) : key_of(datum);
      slots_[slot_of(key)] = {key, true};
    }
  }

  static size_t bytes_for(const Type& type, std::span<const Value* const> members) {
    size_t bytes = slots_for(members) * sizeof(Slot);
    for (const Value* member : members) {
      bytes += type.is_bytes() ? member->datum().bytes().size() : 0;
    }
    return bytes;
  }

  /// The words of a Datum, which are zero past the size of the value.
  static bool contains(const ConstantSet* set, uint64_t low, uint64_t high) {
    return set->slots_[set->slot_of(set->key_of({low, high}))].used;
  }

 private:
  struct Slot {
    Datum key;
    bool used = false;
  };

  static size_t slots_for(std::span<const Value* const> members) {
    return std::bit_ceil(4 * members.size());
  }

  /// Equal values get equal bits.
  Datum key_of(Datum value) const {
    switch (type_) {
      case TypeId::Float:
        return floating_key(value.as<float>());
      case TypeId::Double:
        return floating_key(value.as<double>());
      case TypeId::Interval:
        return Datum::of(value.as<Interval>().rank());
      default:
        return value;
    }
  }

  /// The slot that holds `key`, or else the empty one where it would go.
  size_t slot_of(Datum key) const {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    const uint64_t hash =
        is_bytes_ ? std::hash<std::string_view>()(key.bytes()) : key.low + (key.high * kOdd);
    size_t slot = ((hash ^ (hash >> 32)) * kOdd) >> (64 - std::countr_zero(slots_.size()));
    while (slots_[slot].used && !same(slots_[slot].key, key)) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slot;
  }

  bool same(Datum left, Datum right) const {
    return is_bytes_ ? left.bytes() == right.bytes()
                     : left.low == right.low && left.high == right.high;
  }

  TypeId type_;
  bool is_bytes_;
  std::vector<Slot> slots_;
  Arena strings_;
};

}  // namespace

Val emit_membership(const SqlValue& value, const Type& type,
                    std::span<const Value* const> members) {
  Builder& builder = *value.data.builder;
  if (members.size() <= kLongestChain) {
    Val found = builder.boolean(false);
    for (const Value* member : members) {
      found = found | emit_comparison(builder, CompareOp::Equal, type, value,
                                      constant_value(builder, *member));
    }
    return found;
  }
  Val bits = value.data;
  if (type.is_floating() || type.is_bytes()) {
    bits = bits.reinterpret(type.id == TypeId::Float ? Kind::I32 : Kind::I64);
  }
  const Val high = type.is_bytes()             ? value.size
                   : bits.kind() == Kind::I128 ? (bits >> 64).resize(Kind::I64)
                                               : builder.i64(0);
  builder.module().memory().take(ConstantSet::bytes_for(type, members));
  const ConstantSet* set = builder.module().keep(std::make_shared<ConstantSet>(type, members));
  return builder.call("set_contains", ConstantSet::contains, builder.pointer(set),
                      bits.resize(Kind::I64), high);
}

}  // namespace tenon::codegen
