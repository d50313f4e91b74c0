// The aggregates whose rows generated code folds by itself.

#include "common/text/calendar.h"
#include "common/text/numbers.h"
#include "functions/aggregates/states.h"
#include "functions/casts.h"

namespace tenon::functions {
namespace {

Result count_of(const CallSite& /*site*/, const char* state) {
  return Datum::of(state_at<int64_t>(state));
}

Result kept_value(const CallSite& site, const char* state) {
  const auto folded = state_at<Folded>(state);
  if (folded.count <= 0) {
    return std::nullopt;
  }
  return site.result.is_bytes() ? Datum::of_bytes(folded.value.as<HeldBytes>().view())
                                : folded.value;
}

Result decimal_sum(const CallSite& site, const char* state) {
  const Result sum = kept_value(site, state);
  if (sum && !fits_digits(sum->as<Int128>(), kWidestDecimal)) {
    fail_range("the sum of a DECIMAL");
  }
  return sum;
}

/// DuckDB divides wide sums with 64 bits of precision, and rounds after that.
Result mean_of_numbers(const CallSite& site, const char* state) {
  const auto [count, sum] = state_at<Folded>(state);
  const Type& type = site.arguments[0].type;
  if (count == 0) {
    return std::nullopt;
  }
  if (type.id == TypeId::Double) {
    return Datum::of(sum.as<double>() / static_cast<double>(count));
  }
  const double unit = double_power_of_ten(type.scale);
  if (type.id == TypeId::SmallInt || (type.id == TypeId::Decimal && type.width <= 4)) {
    return Datum::of(static_cast<double>(sum.as<Int128>()) / (static_cast<double>(count) * unit));
  }
  return Datum::of(static_cast<double>(static_cast<long double>(sum.as<Int128>()) /
                                       (static_cast<long double>(count) * unit)));
}

Result mean_of_times(const CallSite& /*site*/, const char* state) {
  const auto [count, sum] = state_at<Folded>(state);
  if (count == 0) {
    return std::nullopt;
  }
  const auto total = sum.as<Int128>();
  // As in DuckDB, a mean before 1970 is not rounded.
  return Datum::of(static_cast<int64_t>((total / count) + (total % count > count / 2 ? 1 : 0)));
}

void widen_decimal(CallSite& site) {
  site.result = Type::decimal(kWidestDecimal, site.arguments[0].type.scale);
}

void add_sums(Table& table) {
  using enum TypeId;
  const Aggregate sum{.fold = Fold::Sum, .finish = kept_value};
  const Aggregate mean{.fold = Fold::Sum, .finish = mean_of_numbers};
  for (const TypeId type : {SmallInt, Integer, BigInt, HugeInt}) {
    table.add("sum", sum, {type}, HugeInt);
    table.add("avg mean", mean, {type}, Double);
  }
  table.add("sum", sum, {Boolean}, HugeInt);
  table.add("sum", sum, {Double}, Double);
  table.add("sum", {.fold = Fold::Sum, .finish = decimal_sum}, {Decimal}, Decimal)
      .resolve(widen_decimal);
  table.add("count_if countif", sum, {Boolean}, HugeInt);
  table.add("avg mean", mean, {Double}, Double);
  table.add("avg mean", mean, {Decimal}, Double);
  for (const TypeId type : {Timestamp, TimestampTz}) {
    table.add("avg mean", {.fold = Fold::Sum, .finish = mean_of_times}, {type}, type);
  }
}

}  // namespace

void add_folds(Table& table) {
  using enum TypeId;
  const auto keeping = [](Fold fold) { return Aggregate{.fold = fold, .finish = kept_value}; };
  table.add("count count_star", {.fold = Fold::Count, .finish = count_of}, {}, BigInt);
  table.add("count", {.fold = Fold::Count, .finish = count_of}, {kAnyType}, BigInt);
  add_sums(table);
  table.add("min", keeping(Fold::Least), {kAnyType}, kAnyType);
  table.add("max", keeping(Fold::Greatest), {kAnyType}, kAnyType);
  table.add("bool_and", keeping(Fold::Least), {Boolean}, Boolean);
  table.add("bool_or", keeping(Fold::Greatest), {Boolean}, Boolean);
  for (const TypeId type : kIntegerTypes) {
    table.add("bit_and", keeping(Fold::BitAnd), {type}, type);
    table.add("bit_or", keeping(Fold::BitOr), {type}, type);
    table.add("bit_xor", keeping(Fold::BitXor), {type}, type);
  }
  table.add("any_value", keeping(Fold::First), {kAnyType}, kAnyType).heeds_order();
  table.add("first arbitrary", keeping(Fold::First), {kAnyType}, kAnyType)
      .heeds_order()
      .takes_null();
  table.add("last", keeping(Fold::Last), {kAnyType}, kAnyType).heeds_order().takes_null();
  const TypeList pair = {kAnyType, kAnyType};
  table.add("arg_min argmin min_by", keeping(Fold::OfLeast), pair, kAnyType).heeds_order();
  table.add("arg_max argmax max_by", keeping(Fold::OfGreatest), pair, kAnyType).heeds_order();
  table.add("arg_min_null", keeping(Fold::OfLeast), pair, kAnyType).heeds_order().takes_null();
  table.add("arg_max_null", keeping(Fold::OfGreatest), pair, kAnyType).heeds_order().takes_null();
}

}  // namespace tenon::functions
