#include <algorithm>
#include <bit>
#include <string_view>

#include "codegen/expr/emitter.h"
#include "codegen/expr/operations.h"
#include "common/text/calendar.h"

namespace tenon::codegen {
namespace {

constexpr int64_t kWord = 8;

int32_t compare_bytes(const char* left, size_t left_size, const char* right, size_t right_size) {
  return std::string_view(left, left_size).compare({right, right_size});
}

/// For sizes of at least sizeof(Word) and at most twice that.
template <typename Word>
bool ends_match(const char* left, const char* right, size_t size) {
  const size_t last = size - sizeof(Word);
  return std::memcmp(left, right, sizeof(Word)) == 0 &&
         std::memcmp(left + last, right + last, sizeof(Word)) == 0;
}

bool equal_bytes(const char* left, const char* right, size_t size) {
  if (size >= kWord) {
    return std::memcmp(left, right, size) == 0;
  }
  if (size >= 2) {
    return size >= 4 ? ends_match<uint32_t>(left, right, size)
                     : ends_match<uint16_t>(left, right, size);
  }
  return size == 0 || *left == *right;
}

/// Compares the first and the last `width` bytes, which may overlap.
Val emit_ends_match(Val left, Val right, Val size, int64_t width) {
  Builder& builder = *left.builder;
  const Kind kind = width == 1   ? Kind::I8
                    : width == 2 ? Kind::I16
                    : width == 4 ? Kind::I32
                                 : Kind::I64;
  const auto differ_at = [&](Val offset) {
    return builder.load(kind, left + offset) ^ builder.load(kind, right + offset);
  };
  const Val first = differ_at(builder.i64(0));
  return (size.known() == width ? first : first | differ_at(size - width)) == 0;
}

/// Without a branch, as sizes vary at random: a string of another size is not read at all.
Val emit_equals_short(const SqlValue& text, const SqlValue& constant, int64_t size) {
  Builder& builder = *text.data.builder;
  const Val same_size = text.size == size;
  const Val data = builder.select(same_size, text.data, constant.data);
  Val equal = same_size;
  for (int64_t done = 0; done < size; done += 2 * kWord) {
    const int64_t part = std::min(size, 2 * kWord);
    const int64_t begin = std::min(done, size - part);
    const auto width = static_cast<int64_t>(std::bit_floor<uint64_t>(std::min(part, kWord)));
    equal = equal & emit_ends_match(data + begin, constant.data + begin, builder.i64(part), width);
  }
  return equal;
}

Val emit_equal_bytes(Builder& builder, const SqlValue& left, const SqlValue& right) {
  const Val size = right.size.known() ? right.size : left.size;
  const Val same_size = left.size == right.size;
  const std::optional<int64_t> known = size.known();
  if (known == 0) {
    return same_size;
  }
  if (known && *known <= 4 * kWord) {
    return right.size.known() ? emit_equals_short(left, right, *known)
                              : emit_equals_short(right, left, *known);
  }
  const Var equal = builder.variable(builder.boolean(false));
  builder.when(same_size, [&] {
    builder.when_else(
        size - kWord <= kWord,
        [&] { equal.set(emit_ends_match(left.data, right.data, size, kWord)); },
        [&] { equal.set(builder.call("equal_bytes", equal_bytes, left.data, right.data, size)); });
  });
  return equal.get();
}

/// DuckDB carries whole days out of the time and whole months out of the days, each toward zero,
/// and then compares field by field. So `1 month -1 day` is more than `29 days`.
Val interval_order(Val interval) {
  constexpr int kDayBits = 6;
  constexpr int kTimeBits = 38;
  const auto field = [&](int bit, Kind kind) {
    return (interval >> bit).resize(kind).resize_signed(Kind::I64);
  };
  const Val micros = field(64, Kind::I64);
  const Val days = field(32, Kind::I32) + quotient(micros, kMicrosPerDay);
  const Val months = field(0, Kind::I32) + quotient(days, kDaysPerIntervalMonth);
  const Val upper = (months << kDayBits) + remainder(days, kDaysPerIntervalMonth);
  return (upper.resize_signed(Kind::I128) << kTimeBits) +
         remainder(micros, kMicrosPerDay).resize_signed(Kind::I128);
}

Val is_nan(Val value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

Val emit_equal(Builder& builder, const Type& type, const SqlValue& left, const SqlValue& right) {
  if (type.is_bytes()) {
    return emit_equal_bytes(builder, left, right);
  }
  if (type.id == TypeId::Interval) {
    return interval_order(left.data) == interval_order(right.data);
  }
  const Val equal = left.data == right.data;
  return type.is_floating() ? equal | (is_nan(left.data) & is_nan(right.data)) : equal;
}

Val emit_less(Builder& builder, const Type& type, const SqlValue& left, const SqlValue& right) {
  if (type.is_bytes()) {
    return signed_less(
        builder.call("compare_bytes", compare_bytes, left.data, left.size, right.data, right.size),
        0);
  }
  if (type.id == TypeId::Interval) {
    return signed_less(interval_order(left.data), interval_order(right.data));
  }
  if (type.is_floating()) {
    return !((right.data <= left.data) | is_nan(left.data));
  }
  return less(left.data, right.data, sign_of(type));
}

}  // namespace

Val emit_comparison(Builder& builder, CompareOp op, const Type& type, const SqlValue& left,
                    const SqlValue& right) {
  const auto is_below = [&](const SqlValue& lower, const SqlValue& upper) {
    return emit_less(builder, type, lower, upper);
  };
  switch (op) {
    case CompareOp::Less:
      return is_below(left, right);
    case CompareOp::LessEqual:
      return !is_below(right, left);
    case CompareOp::Greater:
      return is_below(right, left);
    case CompareOp::GreaterEqual:
      return !is_below(left, right);
    case CompareOp::NotEqual:
      return !emit_equal(builder, type, left, right);
    default:
      return emit_equal(builder, type, left, right);
  }
}

}  // namespace tenon::codegen
