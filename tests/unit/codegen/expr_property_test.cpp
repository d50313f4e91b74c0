// On edge values, inline IR gives what the native gives, or what exact arithmetic does; it traps
// only where `find_trap` says it can; and nothing behind a NULL makes it trap.

#include <gtest/gtest.h>

#include "binder/call_site.h"
#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "common/text/exact.h"
#include "functions/casts.h"
#include "tests/unit/codegen/compiled_exprs.h"
#include "tests/unit/common/edge_values.h"

namespace tenon::codegen::expr_test {
namespace {

/// Nothing stands for a trap.
using Answer = std::optional<Value>;

Answer by_native(Native native, const Expr& expr, const std::vector<Value>& args) {
  std::vector<Datum> arguments;
  arguments.reserve(args.size());
  for (const Value& arg : args) {
    arguments.push_back(arg.datum());
  }
  const CallSite site = site_of(expr);
  CallContext context;
  Datum result;
  const Outcome outcome = native(&context, &site, arguments.data(), &result);
  if (outcome == Outcome::Trap) {
    return std::nullopt;
  }
  return outcome == Outcome::Null ? Value(expr.type) : Value(expr.type, result);
}

Answer by_exact_arithmetic(const Expr& expr, const std::vector<Value>& args) {
  const Int128 left = exact_value(args.front().type(), args.front().datum());
  const Int128 right = exact_value(args.back().type(), args.back().datum());
  const Range range = range_of(expr.type);
  Int128 result = left;
  bool overflows = false;
  switch (expr.function->operation) {
    case Inline::Add:
      overflows = __builtin_add_overflow(left, right, &result);
      break;
    case Inline::Subtract:
      overflows = __builtin_sub_overflow(left, right, &result);
      break;
    case Inline::Multiply:
      overflows = __builtin_mul_overflow(left, right, &result);
      break;
    case Inline::Abs:
      overflows = left < 0 && __builtin_sub_overflow(0, left, &result);
      break;
    case Inline::Quotient:
    case Inline::Remainder:
      if (right == 0) {
        return Value(expr.type);
      }
      overflows = right == -1 && left < -range.high;
      result = overflows                                      ? 0
               : expr.function->operation == Inline::Quotient ? left / right
                                                              : left % right;
      break;
    default:
      break;
  }
  return overflows || !range.contains(result) ? Answer() : Value(expr.type, Datum::of(result));
}

Answer expected_of(const Expr& expr, const std::vector<Value>& row) {
  if (expr.kind == ExprKind::Constant || expr.kind == ExprKind::Column) {
    return expr.kind == ExprKind::Constant ? expr.constant : row[expr.column];
  }
  std::vector<Value> args;
  for (const ExprPtr& arg : expr.args) {
    const Answer value = expected_of(*arg, row);
    if (!value) {
      return std::nullopt;
    }
    args.push_back(*value);
  }
  if (expr.kind == ExprKind::Call) {
    const Native native = expr.function->native;
    return native != nullptr ? by_native(native, expr, args) : by_exact_arithmetic(expr, args);
  }
  return by_native(find_cast(args[0].type(), expr.type), expr, args);
}

class Checks {
 public:
  void add(std::vector<Type> columns, ExprPtr expr) {
    columns_.push_back(std::move(columns));
    exprs_.push_back(std::move(expr));
  }

  void run() const {
    const CompiledExprs compiled(exprs_);
    for (size_t i = 0; i < exprs_.size(); ++i) {
      std::vector<std::vector<Value>> choices;
      for (const Type& type : columns_[i]) {
        choices.push_back(edges::values_of(type));
      }
      const Expr& expr = *exprs_[i];
      const bool may_trap = find_trap(expr) != nullptr;
      edges::for_each_tuple<Value>(choices, [&](const std::vector<Value>& row) {
        const CompiledExprs::Result result = compiled.run(i, row);
        EXPECT_TRUE((result ? Answer(*result) : Answer()) == expected_of(expr, row))
            << to_sql(expr) << edges::show(row);
        EXPECT_TRUE(result || may_trap) << to_sql(expr) << edges::show(row);
        EXPECT_TRUE(compiled.run(i, row, ~0U) == Value(expr.type))
            << to_sql(expr) << edges::show(row);
      });
    }
  }

 private:
  std::vector<std::vector<Type>> columns_;
  std::vector<ExprPtr> exprs_;
};

ExprPtr column(ColumnId id, const Type& type) {
  return make_column(id, type, id == 0 ? "a" : "b");
}

TEST(InlineIr, CastsAgreeWithTheirNatives) {
  Checks checks;
  for (const Type& from : edges::all_types()) {
    for (const Type& to : edges::all_types()) {
      if (find_cast(from, to) != nullptr && !from.is_bytes() && !to.is_bytes()) {
        checks.add({from}, make_cast(column(0, from), to, CastKind::Explicit));
      }
    }
  }
  checks.run();
}

TEST(InlineIr, ExactArithmeticIsExactOrTraps) {
  using enum TypeId;
  const std::vector<std::vector<Type>> pairs = {{TinyInt, TinyInt},
                                                {TinyInt, SmallInt},
                                                {Integer, Integer},
                                                {Integer, UInteger},
                                                {UTinyInt, UTinyInt},
                                                {BigInt, BigInt},
                                                {UBigInt, UBigInt},
                                                {BigInt, UBigInt},
                                                {HugeInt, HugeInt},
                                                {Type::decimal(4, 1), Integer},
                                                {Type::decimal(18, 9), Type::decimal(18, 0)},
                                                {Type::decimal(19, 2), Type::decimal(4, 1)},
                                                {Type::decimal(38, 0), Type::decimal(38, 0)}};
  Checks checks;
  for (const std::vector<Type>& pair : pairs) {
    const ExprPtr left = column(0, pair[0]);
    for (const std::string_view name : {"+", "-", "*", "%", "//"}) {
      if (name != "//" || pair[0].is_integer()) {
        checks.add(pair, make_call(name, {left, column(1, pair[1])}));
        checks.add({pair[0]}, make_call(name, {left, make_number_literal("-1", {})}));
        checks.add({pair[0]}, make_call(name, {left, make_number_literal("1000", {})}));
      }
    }
    checks.add({pair[0]}, make_call("abs", {left}));
  }
  checks.run();
}

TEST(InlineIr, FunctionsAgreeWithTheirNatives) {
  Checks checks;
  for (const Function& function : all_functions()) {
    if (function.native == nullptr || function.operation == Inline::None) {
      continue;
    }
    const std::vector<Type> types(function.parameters.begin(), function.parameters.end());
    std::vector<ExprPtr> args;
    args.reserve(types.size());
    for (const Type& type : types) {
      args.push_back(column(args.size(), type));
    }
    checks.add(types, make_call(function.name(), args));
    for (const Value& constant :
         types.size() == 2 ? edges::values_of(types[1]) : std::vector<Value>()) {
      checks.add({types[0]}, make_call(function.name(), {args[0], make_constant(constant)}));
    }
  }
  checks.run();
}

TEST(InlineIr, ALookupInALongListAgreesWithEquality) {
  for (const Type& type : edges::all_types()) {
    const std::vector<Value> values = edges::values_of(type);
    std::vector<ExprPtr> list;
    std::vector<ExprPtr> equalities;
    for (size_t i = 0; i < values.size(); i += 2) {
      list.insert(list.end(), 9, make_constant(values[i]));
      equalities.push_back(make_compare(CompareOp::Equal, column(0, type), list.back()));
    }
    const CompiledExprs compiled({make_in(column(0, type), list), make_or(equalities)});
    for (const Value& value : values) {
      EXPECT_TRUE(compiled.run(0, {value}) == compiled.run(1, {value})) << edges::show({value});
    }
  }
}

}  // namespace
}  // namespace tenon::codegen::expr_test
