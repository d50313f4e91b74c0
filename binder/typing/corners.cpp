// Calls whose answer in DuckDB depends on more than their row of the function table can say.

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

}  // namespace

ExprPtr with_corner_cases(ExprPtr call) {
  const Span span = call->span;
  const auto zero = [&] { return make_constant(Value(call->type, Datum{}), span); };
  if (is_decimal_remainder_of_doubles(*call)) {
    return with_args(*call, {call->args[0], make_call("nullif", {call->args[1], zero()}, span)});
  }
  return rounds_every_digit_away(*call) ? make_coalesce({call, zero()}, span) : call;
}

}  // namespace tenon::typing
