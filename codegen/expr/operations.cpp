#include "codegen/expr/operations.h"

#include "codegen/expr/values.h"
#include "functions/moment.h"

namespace tenon::codegen {
namespace {

Computed add_or_multiply(Inline operation, const CallSite& site, Val left, Val right) {
  if (!site.traps) {
    if (operation == Inline::Multiply) {
      return {left * right};
    }
    return {operation == Inline::Add ? left + right : left - right};
  }
  const Sign sign = sign_of(site.result);
  const auto checked = operation == Inline::Add        ? checked_add
                       : operation == Inline::Subtract ? checked_subtract
                                                       : checked_multiply;
  const Overflowing result = checked(left, right, sign);
  if (site.result.id != TypeId::Decimal) {
    return {result.value, result.overflowed};
  }
  const Val too_wide =
      emit_outside(result.value, sign, range_of(TypeId::HugeInt), range_of(site.result));
  return {result.value, result.overflowed | too_wide};
}

Val is_least(Val value, const Type& type) {
  const size_t bits = 8 * size_of(type.storage());
  return value ==
         value.builder->constant(value.kind(), static_cast<Int128>(UInt128{1} << (bits - 1)));
}

Computed divide(Inline operation, const Type& type, Val left, Val right) {
  if (type.is_floating()) {
    if (operation == Inline::Remainder) {
      return {remainder(left, right)};
    }
    return {quotient(left, right), {}, operation == Inline::Quotient ? right == 0 : Val{}};
  }
  Builder& builder = *left.builder;
  const Sign sign = sign_of(type);
  const Val by_zero = right == 0;
  const Val overflows =
      sign == Sign::Signed ? (right == -1) & is_least(left, type) : builder.boolean(false);
  const Val divisor = builder.select(by_zero | overflows, right.like(1), right);
  const Val result = operation == Inline::Quotient ? quotient(left, divisor, sign)
                                                   : remainder(left, divisor, sign);
  return {result, overflows, by_zero};
}

Computed negate_or_abs(Inline operation, const Type& type, Val value) {
  if (type.is_floating()) {
    return {apply(operation == Inline::Abs ? FloatOp::Abs : FloatOp::Negate, value)};
  }
  const Val negated = value.like(0) - value;
  return {operation == Inline::Abs ? value.builder->select(signed_less(value, 0), negated, value)
                                   : negated,
          is_least(value, type)};
}

Computed move_date(Inline operation, Val date, Val days) {
  const Val wide = date.resize_signed(Kind::I64);
  const Val step = days.resize_signed(Kind::I64);
  const Val moved = operation == Inline::AddDays ? wide + step : wide - step;
  const Val finite = (date != kInfiniteDate) & (date != -kInfiniteDate);
  const Val outside = emit_outside(moved, Sign::Signed, range_of(TypeId::BigInt),
                                   {1 - kInfiniteDate, kInfiniteDate - 1});
  return {date.builder->select(finite, moved.resize(Kind::I32), date), finite & outside};
}

/// Only for a constant interval of a fixed length.
std::optional<Computed> move_timestamp(Inline operation, const CallSite& site, Val timestamp) {
  const std::optional<Value>& constant = site.arguments[1].constant;
  if (!constant || !site.arguments[0].type.is_timestamp()) {
    return std::nullopt;
  }
  const auto interval = constant->datum().as<Interval>();
  const Int128 step = interval.total_micros() * (operation == Inline::AddInterval ? 1 : -1);
  const bool is_by_calendar =
      interval.months != 0 || (interval.days != 0 && site.result.zone != nullptr);
  if (is_by_calendar || !range_of(TypeId::BigInt).contains(step)) {
    return std::nullopt;
  }
  Builder& builder = *timestamp.builder;
  const Val finite = (timestamp != kInfiniteTimestamp) & (timestamp != -kInfiniteTimestamp);
  const Val outside = emit_outside(timestamp, Sign::Signed, range_of(TypeId::BigInt),
                                   {kEarliestTimestamp - step, kInfiniteTimestamp - 1 - step});
  return Computed{builder.select(finite, timestamp + builder.constant(Kind::I64, step), timestamp),
                  finite & outside};
}

/// For `greatest` and `least`, DuckDB orders intervals by their fields as they stand.
SqlValue in_field_order(const SqlValue& interval) {
  Builder& builder = *interval.data.builder;
  const Val months = interval.data << 96;
  const Val days = (interval.data >> 32 << 96) >> 32;
  // Flipping the sign of each lower field makes the whole compare as one signed number.
  const Val signs = builder.constant(Kind::I128, (Int128{1} << 95) | (Int128{1} << 63));
  return {(months | days | (interval.data >> 64)) ^ signs};
}

/// DuckDB's `greatest` and `least` of FLOATs drop the sign of a zero or a NaN.
Val without_idle_sign(Val value) {
  const Val is_signed = value < 0;
  return value.builder->select(is_signed, value, apply(FloatOp::Abs, value));
}

}  // namespace

Val emit_outside(Val value, Sign sign, Range known, Range allowed) {
  Builder& builder = *value.builder;
  Val outside = builder.boolean(false);
  if (allowed.low > known.low) {
    outside = less(value, builder.constant(value.kind(), allowed.low), sign);
  }
  if (allowed.high < known.high) {
    outside = outside | less(builder.constant(value.kind(), allowed.high), value, sign);
  }
  return outside;
}

std::optional<Computed> emit_operation(Inline operation, const CallSite& site,
                                       std::span<const SqlValue> args) {
  if (operation == Inline::None) {
    return std::nullopt;
  }
  const Val first = args.front().data;
  const Val last = args.back().data;
  switch (operation) {
    case Inline::Add:
    case Inline::Subtract:
    case Inline::Multiply:
      return add_or_multiply(operation, site, first, last);
    case Inline::Divide:
    case Inline::Quotient:
    case Inline::Remainder:
      return divide(operation, site.result, first, last);
    case Inline::Negate:
    case Inline::Abs:
      return negate_or_abs(operation, site.result, first);
    case Inline::BitAnd:
      return Computed{first & last};
    case Inline::BitOr:
      return Computed{first | last};
    case Inline::BitXor:
      return Computed{first ^ last};
    case Inline::BitNot:
      return Computed{!first};
    case Inline::Floor:
      return Computed{apply(FloatOp::Floor, first)};
    case Inline::Ceil:
      return Computed{apply(FloatOp::Ceil, first)};
    case Inline::Trunc:
      return Computed{apply(FloatOp::Trunc, first)};
    case Inline::ByteLength:
      return Computed{args.front().size};
    case Inline::AddDays:
    case Inline::SubtractDays:
      return move_date(operation, first, last);
    case Inline::DaysBetween:
      return Computed{first.resize_signed(Kind::I64) - last.resize_signed(Kind::I64)};
    case Inline::AddInterval:
    case Inline::SubtractInterval:
      return move_timestamp(operation, site, first);
    default:
      return std::nullopt;
  }
}

SqlValue emit_extreme(Inline operation, const Type& type, std::span<const SqlValue> args) {
  Builder& builder = *args[0].data.builder;
  const CompareOp beats = operation == Inline::Least ? CompareOp::Less : CompareOp::Greater;
  SqlValue best = args[0];
  for (const SqlValue& next : args.subspan(1)) {
    const Val better = type.id == TypeId::Interval
                           ? emit_comparison(builder, beats, TypeId::HugeInt, in_field_order(next),
                                             in_field_order(best))
                           : emit_comparison(builder, beats, type, next, best);
    const Val valid = best.valid | next.valid;
    best = select_value((!best.valid) | (next.valid & better), next, best);
    best.valid = valid;
  }
  if (type.id == TypeId::Float) {
    best.data = without_idle_sign(best.data);
  }
  return best;
}

}  // namespace tenon::codegen
