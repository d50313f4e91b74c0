// The casts that are common in keys and filters. common/functions/casts.cpp has them all.

#include "functions/casts.h"

#include "codegen/expr/operations.h"
#include "common/text/calendar.h"
#include "common/text/numbers.h"

namespace tenon::codegen {
namespace {

Computed exact_to_exact(const Argument& from, const Type& to, Val value) {
  Builder& builder = *value.builder;
  const Kind kind = kind_of(to.storage());
  const Sign sign = sign_of(from.type);
  const Range allowed = range_of(to);
  // Where a DECIMAL cannot hold 1, DuckDB makes TRUE its least step.
  const bool unscaled = from.type.id == TypeId::Boolean && to.scale == to.width;
  const int places = unscaled ? 0 : to.scale - from.type.scale;
  if (places >= 0) {
    const Int128 unit = kPowersOfTen[places];
    const Val wide = extend(value, kind, sign);
    return {places == 0 ? wide : wide * builder.constant(kind, unit),
            emit_outside(value, sign, from.range, {allowed.low / unit, allowed.high / unit})};
  }
  const Val half = builder.constant(value.kind(), kPowersOfTen[-places] / 2);
  const Val rounded = quotient(builder.select(signed_less(value, 0), value - half, value + half),
                               builder.constant(value.kind(), kPowersOfTen[-places]));
  return {rounded.resize_signed(kind), emit_outside(rounded, sign, range_of(from.type), allowed)};
}

std::optional<Computed> exact_to_floating(const Argument& from, const Type& to, Val value) {
  if (value.kind() == Kind::I128) {
    return std::nullopt;
  }
  Builder& builder = *value.builder;
  const Kind kind = kind_of(to.storage());
  const Val whole = to_floating(value, kind, sign_of(from.type));
  if (from.type.scale == 0) {
    return Computed{whole};
  }
  const Val unit = builder.floating(kind, double_power_of_ten(from.type.scale));
  const Int128 exact = Int128{1} << (kind == Kind::F32 ? 24 : 53);
  const Val inexact = emit_outside(value, Sign::Signed, from.range, {-exact, exact});
  if (inexact.known() == 0) {
    return Computed{quotient(whole, unit)};
  }
  const auto divisor = static_cast<int64_t>(kPowersOfTen[from.type.scale]);
  const Val in_parts = to_floating(quotient(value, divisor), kind) +
                       quotient(to_floating(remainder(value, divisor), kind), unit);
  return Computed{builder.select(inexact, in_parts, quotient(whole, unit))};
}

Computed floating_to_integer(const Type& to, Val value) {
  Builder& builder = *value.builder;
  const Range range = range_of(to);
  const Val wide = to_floating(value, Kind::F64);
  const Val rounded = apply(FloatOp::RoundToEven, wide);
  const Val fits = (builder.constant(Kind::F64, range.low) <= wide) &
                   (rounded < builder.constant(Kind::F64, range.high + 1));
  return {to_integer(builder.select(fits, rounded, 0), kind_of(to.storage()), sign_of(to)), !fits};
}

Computed date_to_timestamp(Val date) {
  constexpr int64_t kLastDay = kInfiniteTimestamp / kMicrosPerDay;
  Builder& builder = *date.builder;
  const Val outside =
      emit_outside(date, Sign::Signed, range_of(TypeId::Date), {-kLastDay, kLastDay});
  const Val infinity =
      builder.select(signed_less(date, 0), builder.i64(-kInfiniteTimestamp), kInfiniteTimestamp);
  return {builder.select(outside, infinity, date.resize_signed(Kind::I64) * kMicrosPerDay),
          outside & (date != kInfiniteDate) & (date != -kInfiniteDate)};
}

Computed timestamp_to_date(Val timestamp) {
  Builder& builder = *timestamp.builder;
  const Val borrow = signed_less(remainder(timestamp, kMicrosPerDay), 0).resize(Kind::I32);
  const Val days = quotient(timestamp, kMicrosPerDay).resize(Kind::I32) - borrow;
  return {builder.select(timestamp == kInfiniteTimestamp, days.like(kInfiniteDate),
                         builder.select(timestamp != -kInfiniteTimestamp, days, -kInfiniteDate))};
}

}  // namespace

std::optional<Computed> emit_cast(const CallSite& site, Val value) {
  const Argument& from = site.arguments[0];
  const Type& to = site.result;
  if (from.type.is_numeric() && to.id == TypeId::Boolean) {
    return Computed{value != 0};
  }
  if (is_exact(from.type) && to.is_numeric()) {
    const Val number = from.type.id == TypeId::Boolean ? value.resize(Kind::I8) : value;
    return to.is_floating() ? exact_to_floating(from, to, number)
                            : exact_to_exact(from, to, number);
  }
  if (from.type.is_floating() && to.is_integer() && to.id != TypeId::HugeInt) {
    return floating_to_integer(to, value);
  }
  if (from.type.id == TypeId::Float && to.id == TypeId::Double) {
    return Computed{to_floating(value, Kind::F64)};
  }
  if (from.type.zone != nullptr || to.zone != nullptr) {
    return std::nullopt;
  }
  if (to.is_timestamp() && (from.type.id == TypeId::Date || from.type.is_timestamp())) {
    return from.type.id == TypeId::Date ? date_to_timestamp(value) : Computed{value};
  }
  if (from.type.is_timestamp() && to.id == TypeId::Date) {
    return timestamp_to_date(value);
  }
  return std::nullopt;
}

}  // namespace tenon::codegen
