#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "functions/decimal.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

enum class Rounding { Down, Up, TowardZero, HalfAway };

/// `value` without its last `places` digits.
template <Rounding Mode>
Int128 drop_digits(Int128 value, int places) {
  const Int128 unit = kPowersOfTen[places];
  switch (Mode) {
    case Rounding::Down:
      return (value / unit) - (value % unit < 0 ? 1 : 0);
    case Rounding::Up:
      return (value / unit) + (value % unit > 0 ? 1 : 0);
    case Rounding::TowardZero:
      return value / unit;
    default:
      return *shift_decimal(value, -places);
  }
}

template <Rounding Mode>
Int128 round_decimal(const Call& call, Int128 value) {
  return drop_digits<Mode>(value, call.type(0).scale);
}

template <Rounding Mode>
Int128 round_decimal_to(const Call& call, Int128 value, int32_t digits) {
  const Digits type(call.type(0));
  if (digits >= 0) {
    return drop_digits<Mode>(value, std::max(type.scale - digits, 0));
  }
  if (digits <= -type.whole()) {
    return 0;
  }
  return drop_digits<Mode>(value, type.scale - digits) * kPowersOfTen[-digits];
}

void resolve_whole_decimal(CallSite& site) {
  site.result = Type::decimal(site.arguments[0].type.width, 0);
}

void resolve_rounded_decimal(CallSite& site) {
  const Argument& digits = site.arguments[1];
  if (!digits.constant) {
    throw Error(ErrorKind::Unsupported,
                "a DECIMAL can be rounded only to a constant number of digits", {},
                "cast it to DOUBLE");
  }
  const Type& type = site.arguments[0].type;
  const int wanted = digits.constant->datum().as<int32_t>();
  site.result = Type::decimal(type.width, std::clamp<int>(wanted, 0, type.scale));
}

/// Rounding 99 to tens gives 100, which is one more than the type admits.
void bound_rounded_decimal(CallSite& site) {
  site.range = {site.range.low - 1, site.range.high + 1};
}

template <Rounding Mode>
Int128 round_integer_unchecked(const Call& call, Int128 value, int32_t digits) {
  const int most = call.type(0).id == TypeId::HugeInt ? kWidestDecimal : kWidestNarrowDecimal;
  if (digits >= 0 || digits < -most) {
    return digits >= 0 ? value : 0;
  }
  // Unsigned, so that a HUGEINT wraps.
  return static_cast<Int128>(static_cast<UInt128>(drop_digits<Mode>(value, -digits)) *
                             kPowersOfTen[-digits]);
}

Checked<Int128> round_integer(const Call& call, Int128 value, int32_t digits) {
  const Int128 rounded = round_integer_unchecked<Rounding::HalfAway>(call, value, digits);
  if (!range_of(call.type(0)).contains(rounded) || (rounded != 0 && (rounded < 0) != (value < 0))) {
    return trap(kOverflow);
  }
  return rounded;
}

void acquit_fractional_digits(CallSite& site) {
  site.traps = site.arguments[1].range.low < 0;
}

template <typename T, Rounding Mode>
T round_floating(T value) {
  switch (Mode) {
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    case Rounding::TowardZero:
      return std::trunc(value);
    default:
      return std::round(value);
  }
}

template <typename T, Rounding Mode>
T round_floating_to(T value, int32_t digits) {
  const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
  const double rounded = digits < 0 ? round_floating<double, Mode>(value / unit) * unit
                                    : round_floating<double, Mode>(value * unit) / unit;
  if (std::isfinite(rounded)) {
    return static_cast<T>(rounded);
  }
  return digits < 0 && Mode == Rounding::HalfAway ? 0 : value;
}

/// Away from zero, to an even number.
double even(double value) {
  const double whole = value >= 0 ? std::ceil(value) : std::floor(value);
  return std::floor(whole / 2) * 2 == whole ? whole : whole + (value >= 0 ? 1 : -1);
}

template <typename T>
void add_floating(Table& table) {
  table.add<round_floating<T, Rounding::Down>>("floor").emits(Inline::Floor);
  table.add<round_floating<T, Rounding::Up>>("ceil ceiling").emits(Inline::Ceil);
  table.add<round_floating<T, Rounding::TowardZero>>("trunc").emits(Inline::Trunc);
  table.add<round_floating<T, Rounding::HalfAway>>("round");
  table.add<round_floating_to<T, Rounding::TowardZero>>("trunc");
  table.add<round_floating_to<T, Rounding::HalfAway>>("round");
}

template <Rounding Mode>
void add_decimal(Table& table, std::string_view names) {
  using enum TypeId;
  table.add<round_decimal<Mode>>(names).as({Decimal}, Decimal).resolve(resolve_whole_decimal);
  if (Mode == Rounding::TowardZero || Mode == Rounding::HalfAway) {
    table.add<round_decimal_to<Mode>>(names)
        .as({Decimal, Integer}, Decimal)
        .resolve(resolve_rounded_decimal)
        .specialise(bound_rounded_decimal);
  }
}

}  // namespace

void add_rounding(Table& table) {
  using enum TypeId;
  for (const TypeId type : kIntegerTypes) {
    table.add("trunc", Inline::Identity, {type}, type).traps(false);
    table.add<round_integer_unchecked<Rounding::TowardZero>>("trunc").as({type, Integer}, type);
  }
  for (const TypeId type : kSignedTypes) {
    table.add("round", Inline::Identity, {type}, type).traps(false);
    table.add<round_integer>("round")
        .as({type, Integer}, type)
        .specialise(acquit_fractional_digits);
  }
  add_floating<float>(table);
  add_floating<double>(table);
  add_decimal<Rounding::Down>(table, "floor");
  add_decimal<Rounding::Up>(table, "ceil ceiling");
  add_decimal<Rounding::TowardZero>(table, "trunc");
  add_decimal<Rounding::HalfAway>(table, "round");
  table.add<even>("even");
}

}  // namespace tenon::functions
