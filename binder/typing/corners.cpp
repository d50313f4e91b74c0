// Calls whose answer in DuckDB depends on more than their row of the function table can say.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "binder/typing.h"
#include "binder/typing/node.h"
#include "functions/decimal.h"

namespace tenon::typing {
namespace {

/// DECIMALs that need more than 38 digits in common are divided as DOUBLEs, but a divisor of zero
/// still gives NULL.
bool is_decimal_remainder_of_doubles(const Expr& call) {
  return call.function->operation == Inline::Remainder &&
         call.function->result == TypeId::Decimal && call.type.id == TypeId::Double;
}

/// Rounding a DECIMAL past all of its digits gives 0, even for NULL.
bool rounds_every_digit_away(const Expr& call) {
  const std::string_view name = call.function->name();
  return (name == "round" || name == "trunc") && call.type.id == TypeId::Decimal &&
         call.args.size() == 2 &&
         call.args[1]->constant.datum().as<int32_t>() <= -Digits(call.args[0]->type).whole() &&
         call.args[1]->constant.datum().as<int32_t>() < 0;
}

bool is_bare_null(const ExprPtr& arg) {
  return arg->type.id == TypeId::Null;
}

bool is_text_literal(const ExprPtr& arg) {
  return arg->literal && arg->type.is_bytes();
}

bool is_untyped(const ExprPtr& arg) {
  return is_bare_null(arg) || is_text_literal(arg);
}

/// How a call needs an overload that only DuckDB has, or "".
std::string_view missing_form(std::string_view name, std::span<const ExprPtr> args) {
  const auto is = [&](size_t index, TypeId type) {
    return index < args.size() && args[index]->type.id == type;
  };
  if (name == "time_bucket" && is(2, TypeId::Varchar) &&
      (is(1, TypeId::TimestampTz) || is_untyped(args[1]) || !args[2]->literal)) {
    return "with a time zone";
  }
  if ((name == "date_sub" || name == "datesub") && args.size() == 3 &&
      (is(1, TypeId::TimestampTz) || is(2, TypeId::TimestampTz))) {
    return "of a TIMESTAMPTZ";
  }
  if (name == "decode" && args.size() == 2) {
    return "with an option";
  }
  const bool is_hex = name == "hex" || name == "to_hex";
  if (is_hex && (is(0, TypeId::Double) || is(0, TypeId::Float))) {
    return "of a floating-point number";
  }
  constexpr std::array<std::string_view, 4> kOfDivisors = {"gcd", "greatest_common_divisor", "lcm",
                                                           "least_common_multiple"};
  if ((is_hex || std::ranges::contains(kOfDivisors, name)) &&
      (is(0, TypeId::HugeInt) || is(1, TypeId::HugeInt))) {
    return "of a HUGEINT";
  }
  return "";
}

/// Whether an overload of DuckDB's for BIT, LIST, STRUCT, TIME or INTERVAL matches as well as the
/// best one here.
bool ties_with_missing_overload(std::string_view name, std::span<const ExprPtr> args) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, name);
  };
  switch (args.size()) {
    case 1:
      return (is_untyped(args[0]) &&
              is_one_of({"octet_length", "week", "weekofyear", "dayofweek", "weekday", "isodow",
                         "dayofyear", "isoyear", "yearweek", "era"})) ||
             (is_text_literal(args[0]) && name == "make_date");
    case 2:
      return (name == "contains" && is_untyped(args[0]) && is_bare_null(args[1])) ||
             (is_one_of({"<<", ">>"}) && is_text_literal(args[0]) &&
              args[1]->type.id == TypeId::Integer) ||
             (is_one_of({"gcd", "lcm"}) && std::ranges::all_of(args, is_text_literal));
    case 3:
      return (name == "regexp_extract" && is_text_literal(args[2])) ||
             (is_one_of({"date_diff", "datediff", "date_sub", "datesub"}) && is_untyped(args[1]) &&
              is_untyped(args[2]) && (is_bare_null(args[1]) || is_bare_null(args[2])));
    default:
      return false;
  }
}

}  // namespace

void refuse_missing_overload(std::string_view name, std::span<const ExprPtr> args, Span span) {
  if (const std::string_view how = missing_form(name, args); !how.empty()) {
    throw Error(ErrorKind::Unsupported, fmt::format("{} {} is not supported", name, how), span);
  }
  if (ties_with_missing_overload(name, args)) {
    throw Error(ErrorKind::Binder, fmt::format("{} of a literal without a type is ambiguous", name),
                span, "cast it to the type that is meant");
  }
}

void refuse_missing_aggregate(const Function& first, std::span<const ExprPtr> args, Span span) {
  const std::string_view name = first.name();
  const bool has_count = args.size() == first.parameters.size() + 1 &&
                         (name.ends_with("min") || name.ends_with("max"));
  const bool is_of_times = name == "mad" && args.size() == 1 &&
                           (args[0]->type.is_timestamp() || args[0]->type.id == TypeId::Date);
  if (has_count || is_of_times) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("{} {} is not supported", name,
                            has_count ? "that gives a list" : "of dates or timestamps"),
                span);
  }
}

ExprPtr with_corner_cases(ExprPtr call) {
  const Span span = call->span;
  const auto zero = [&] { return make_constant(Value(call->type, Datum{}), span); };
  if (is_decimal_remainder_of_doubles(*call)) {
    return with_args(*call, {call->args[0], make_call("nullif", {call->args[1], zero()}, span)});
  }
  return rounds_every_digit_away(*call) ? make_coalesce({call, zero()}, span) : call;
}

}  // namespace tenon::typing
