// The operators on numbers. Most exist only as IR, in codegen/expr/arithmetic.cpp.

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/error.h"
#include "functions/decimal.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

void cast_all_to(CallSite& site, const Type& type) {
  site.result = type;
  for (Argument& argument : site.arguments) {
    argument.type = type;
  }
}

/// A result of 64-bit operands stays in 64 bits, and is checked instead.
int capped_width(int wanted, Digits left, Digits right) {
  const bool narrow = std::max(left.width, right.width) <= kWidestNarrowDecimal;
  return std::min(wanted, narrow ? kWidestNarrowDecimal : kWidestDecimal);
}

void resolve_decimal_sum(CallSite& site) {
  const Digits left(site.arguments[0].type);
  const Digits right(site.arguments[1].type);
  const int scale = std::max(left.scale, right.scale);
  const int width = std::max(left.whole(), right.whole()) + scale + 1;
  cast_all_to(site, Type::decimal(capped_width(width, left, right), scale));
}

void resolve_decimal_remainder(CallSite& site) {
  using enum TypeId;
  const Digits left(site.arguments[0].type);
  const Digits right(site.arguments[1].type);
  const int scale = std::max(left.scale, right.scale);
  const int width = std::max(left.whole(), right.whole()) + scale;
  cast_all_to(site, width > kWidestDecimal ? Type(Double) : Type::decimal(width, scale));
}

void resolve_decimal_product(CallSite& site) {
  const Digits left(site.arguments[0].type);
  const Digits right(site.arguments[1].type);
  const int scale = left.scale + right.scale;
  if (scale > kWidestDecimal) {
    throw Error(ErrorKind::Binder, "this product needs more than 38 digits after the point", {},
                "cast an operand to DOUBLE, or to a DECIMAL of a smaller scale");
  }
  const int wanted = left.width + right.width;
  const int width = scale < kWidestNarrowDecimal ? capped_width(wanted, left, right)
                                                 : std::min(wanted, kWidestDecimal);
  site.result = Type::decimal(width, scale);
  site.arguments[0].type = Type::decimal(width, left.scale);
  site.arguments[1].type = Type::decimal(width, right.scale);
}

void acquit_if_within_type(CallSite& site, std::optional<Range> result) {
  if (result && site.range.contains(*result)) {
    site.range = *result;
    site.traps = false;
  }
}

template <auto RangeOfResult>
void bound_result(CallSite& site) {
  acquit_if_within_type(site, RangeOfResult(site.arguments[0].range, site.arguments[1].range));
}

void bound_negation(CallSite& site) {
  acquit_if_within_type(site, range_of_difference({0, 0}, site.arguments[0].range));
}

void bound_abs(CallSite& site) {
  const Range operand = site.arguments[0].range;
  if (operand.low > site.range.low) {
    acquit_if_within_type(site, Range{0, std::max(-operand.low, operand.high)});
  }
}

/// Only the least value divided by -1 overflows.
void bound_quotient(CallSite& site) {
  const Range dividend = site.arguments[0].range;
  const Range divisor = site.arguments[1].range;
  site.traps = site.traps && dividend.low == site.range.low && divisor.contains(-1);
  if (divisor.low > 0) {
    site.range = {std::min<Int128>(dividend.low / divisor.low, 0),
                  std::max<Int128>(dividend.high / divisor.low, 0)};
  }
}

void bound_remainder(CallSite& site) {
  bound_quotient(site);
  const Range divisor = site.arguments[1].range;
  if (divisor.low > 0) {
    site.range = {site.arguments[0].range.low < 0 ? 1 - divisor.high : 0, divisor.high - 1};
  }
}

int bits_of(const Type& type) {
  return static_cast<int>(8 * size_of(type.storage()));
}

Checked<Int128> shift_left(const Call& call, Int128 value, Int128 places) {
  if (value < 0 || places < 0) {
    return trap("a negative operand");
  }
  if (value == 0) {
    return 0;
  }
  if (places >= bits_of(call.type(0)) || value > range_of(call.type(0)).high >> places) {
    return trap(kOverflow);
  }
  return value << places;
}

Int128 shift_right(const Call& call, Int128 value, Int128 places) {
  return places < 0 || places >= bits_of(call.type(0)) ? 0 : value >> places;
}

int8_t bit_count(const Call& call, Int128 value) {
  const UInt128 bits = static_cast<UInt128>(value) << (128 - bits_of(call.type(0)));
  return static_cast<int8_t>(std::popcount(static_cast<uint64_t>(bits)) +
                             std::popcount(static_cast<uint64_t>(bits >> 64)));
}

uint64_t magnitude_of(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : value;
}

Checked<int64_t> as_bigint(UInt128 magnitude) {
  if (!range_of(TypeId::BigInt).contains(static_cast<Int128>(magnitude))) {
    return trap(kOverflow);
  }
  return static_cast<int64_t>(magnitude);
}

Checked<int64_t> gcd(int64_t left, int64_t right) {
  return as_bigint(std::gcd(magnitude_of(left), magnitude_of(right)));
}

Checked<int64_t> lcm(int64_t left, int64_t right) {
  const uint64_t divisor = std::gcd(magnitude_of(left), magnitude_of(right));
  return as_bigint(divisor == 0 ? 0 : UInt128{magnitude_of(left) / divisor} * magnitude_of(right));
}

template <typename T>
int8_t sign(T value) {
  return static_cast<int8_t>((value > 0) - (value < 0));
}

void add_exact_operators(Table& table, TypeId type) {
  using enum TypeId;
  const bool is_decimal = type == Decimal;
  const bool is_unsigned = Type(type).is_unsigned();
  const bool has_least_value = !is_decimal && !is_unsigned;
  table.add("+ add", Inline::Add, {type, type}, type)
      .resolve(is_decimal ? resolve_decimal_sum : nullptr)
      .specialise(bound_result<range_of_sum>);
  table.add("- subtract", Inline::Subtract, {type, type}, type)
      .resolve(is_decimal ? resolve_decimal_sum : nullptr)
      .specialise(bound_result<range_of_difference>);
  table.add("* multiply", Inline::Multiply, {type, type}, type)
      .resolve(is_decimal ? resolve_decimal_product : nullptr)
      .specialise(bound_result<range_of_product>);
  table.add("% mod", Inline::Remainder, {type, type}, type)
      .nulls(NullRule::MayBeNull)
      .traps(has_least_value)
      .resolve(is_decimal ? resolve_decimal_remainder : nullptr)
      .specialise(bound_remainder);
  table.add("+ add", Inline::Identity, {type}, type).traps(false);
  // The negation of an unsigned integer wraps, as in DuckDB.
  table.add("- subtract", Inline::Negate, {type}, type)
      .traps(has_least_value)
      .specialise(bound_negation);
  table.add("abs @", is_unsigned ? Inline::Identity : Inline::Abs, {type}, type)
      .traps(has_least_value)
      .specialise(bound_abs);
}

void add_integer_operators(Table& table, TypeId type) {
  using enum TypeId;
  table.add("// divide", Inline::Quotient, {type, type}, type)
      .nulls(NullRule::MayBeNull)
      .traps(!Type(type).is_unsigned())
      .specialise(bound_quotient);
  table.add("&", Inline::BitAnd, {type, type}, type).traps(false);
  table.add("|", Inline::BitOr, {type, type}, type).traps(false);
  table.add("xor", Inline::BitXor, {type, type}, type).traps(false);
  table.add("~", Inline::BitNot, {type}, type).traps(false);
  table.add<shift_left>("<<").as({type, type}, type);
  table.add<shift_right>(">>").as({type, type}, type);
  table.add<sign<Int128>>("sign").as({type}, TinyInt).within({-1, 1});
}

template <typename T>
void add_floating_operators(Table& table) {
  constexpr TypeId type = kSqlType<T>;
  table.add("+ add", Inline::Add, {type, type}, type).traps(false);
  table.add("- subtract", Inline::Subtract, {type, type}, type).traps(false);
  table.add("* multiply", Inline::Multiply, {type, type}, type).traps(false);
  table.add("/", Inline::Divide, {type, type}, type).traps(false);
  table.add("// divide", Inline::Quotient, {type, type}, type)
      .nulls(NullRule::MayBeNull)
      .traps(false);
  table.add("% mod", Inline::Remainder, {type, type}, type).traps(false);
  table.add("+ add", Inline::Identity, {type}, type).traps(false);
  table.add<[](T value) { return -value; }>("- subtract").emits(Inline::Negate);
  table.add<sign<T>>("sign").within({-1, 1});
  table.add("abs @", Inline::Abs, {type}, type).traps(false);
}

}  // namespace

void add_arithmetic(Table& table) {
  using enum TypeId;
  for (const TypeId type : kIntegerTypes) {
    add_exact_operators(table, type);
    add_integer_operators(table, type);
  }
  add_exact_operators(table, Decimal);
  add_floating_operators<float>(table);
  add_floating_operators<double>(table);
  for (const TypeId type : kSignedTypes) {
    table.add<bit_count>("bit_count").as({type}, TinyInt);
  }
  table.add<gcd>("gcd greatest_common_divisor");
  table.add<lcm>("lcm least_common_multiple");
  for (const Inline operation : {Inline::Greatest, Inline::Least}) {
    table.add(operation == Inline::Least ? "least" : "greatest", operation, {kAnyType}, kAnyType)
        .variadic()
        .nulls(NullRule::Skips)
        .traps(false);
  }
}

}  // namespace tenon::functions
