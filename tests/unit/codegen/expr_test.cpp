// The expected values are DuckDB 1.5.5's.

#include <gmock/gmock.h>

#include "binder/expr_facts.h"
#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "common/nested_encoding.h"
#include "tests/small_stack.h"
#include "tests/unit/codegen/compiled_exprs.h"
#include "tests/unit/common/edge_values.h"

namespace tenon::codegen::expr_test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// `expression` on one row, whose column `a` has this type and text.
std::string evaluate(const std::string& expression, const std::string& type,
                     std::string_view text) {
  const Value value = edges::parsed(bind_expr("a " + type, "a")->type, text);
  const auto result = CompiledExprs({bind_expr("a " + type, expression)}).run(0, {value});
  if (!result) {
    return result.error();
  }
  return result->is_null() ? "NULL" : format_value(result->type(), result->datum());
}

std::string ir_for(const std::string& expression) {
  return ir_of(
      *bind_expr("i INTEGER, j INTEGER, m DECIMAL(6,2), s VARCHAR, ts TIMESTAMP", expression));
}

TEST(Expr, ATrapNamesTheExpressionAndTheValues) {
  EXPECT_EQ(evaluate("1 + a * a", "INTEGER", "65536"),
            "t.a * t.a failed where t.a = 65536: overflow");
  EXPECT_EQ(evaluate("upper(a)::DATE", "VARCHAR", "so\non"),
            "CAST(upper(t.a) AS DATE) failed where upper(t.a) = 'SO\\nON': text that cannot be "
            "converted");
  EXPECT_LT(evaluate("a::DATE", "VARCHAR", std::string(100'000, 'x')).size(), 400U);
}

TEST(Expr, GuardsAndHandlers) {
  EXPECT_EQ(evaluate("if(a = 'x' OR a::INTEGER > 0, 1, 2)", "VARCHAR", "x"), "1");
  EXPECT_EQ(evaluate("TRY(a = 'x' OR a::INTEGER > 0) IS NULL", "VARCHAR", "x"), "true");
  EXPECT_EQ(evaluate("CASE WHEN a = 'y' THEN a::INTEGER END", "VARCHAR", "x"), "NULL");
  EXPECT_EQ(evaluate("TRY(coalesce(TRY(a::INTEGER), 7) + 1)", "VARCHAR", "x"), "8");
  EXPECT_EQ(evaluate("TRY(coalesce(TRY(length(a)), 7) + a::INTEGER)", "VARCHAR", "x"), "NULL");
  EXPECT_THAT(evaluate("TRY_CAST(a * a AS TINYINT)", "INTEGER", "65536"), HasSubstr("overflow"));
}

TEST(Expr, StringsOfEverySizeDifferInEveryByte) {
  const Type text = TypeId::Varchar;
  const auto value_of = [&](const std::string& bytes) {
    return Value(text, Datum::of_bytes(bytes));
  };
  const ExprPtr left = make_column(0, text, "a");
  std::vector<ExprPtr> exprs{make_compare(CompareOp::Equal, left, make_column(1, text, "b"))};
  for (size_t size = 0; size <= 20; ++size) {
    exprs.push_back(
        make_compare(CompareOp::Equal, left, make_constant(value_of(std::string(size, 'a')))));
  }
  const CompiledExprs compiled(exprs);
  for (size_t size = 0; size <= 20; ++size) {
    const std::string same(size, 'a');
    for (size_t changed = 0; changed <= size; ++changed) {
      const std::string other = changed < size ? std::string(same).replace(changed, 1, "b") : same;
      for (const size_t index : {size_t{0}, size + 1}) {
        EXPECT_EQ(compiled.run(index, {value_of(other), value_of(same)})->datum().as<bool>(),
                  other == same)
            << other;
      }
    }
  }
}

TEST(Expr, ReadsTheFieldOfAStruct) {
  const Type type = struct_type({{"id", TypeId::Integer}, {"Name", TypeId::Varchar}});
  const ExprPtr payload = make_column(0, type, "payload");
  const CompiledExprs compiled(
      {make_struct_field(payload, "id", {}), make_struct_field(payload, "name", {})});
  const std::vector<std::optional<Datum>> fields{std::nullopt, Datum::of_bytes("Ada")};
  Arena arena;
  const Value row(type, Datum::of_bytes(encode_nested(*type.nested, fields, arena)));
  EXPECT_TRUE(compiled.run(0, {row})->is_null());
  EXPECT_EQ(compiled.run(1, {row})->datum().bytes(), "Ada");
  EXPECT_TRUE(compiled.run(1, {row}, 1)->is_null());
}

TEST(Expr, LongConditionsKeepThreeValuedLogic) {
  std::string terms = "a < 0";
  for (int i = 0; i < 40; ++i) {
    terms += i == 5 ? " OR NULL" : " OR a = " + std::to_string(i);
  }
  EXPECT_EQ(evaluate(terms, "INTEGER", "1"), "true");
  EXPECT_EQ(evaluate(terms, "INTEGER", "39"), "true");
  EXPECT_EQ(evaluate(terms, "INTEGER", "40"), "NULL");
}

TEST(Expr, CornersOfDuckDb) {
  EXPECT_EQ(evaluate("a = INTERVAL 29 DAY", "INTERVAL", "1 month -1 day"), "false");
  EXPECT_EQ(evaluate("least(a, INTERVAL 40 DAY)", "INTERVAL", "1 month"), "40 days");
  EXPECT_EQ(evaluate("least(a, INTERVAL 1 HOUR)", "INTERVAL", "-1 day"), "-1 day");
  EXPECT_EQ(evaluate("a / 7", "INTERVAL", "1 month"), "4 days 06:51:25.6896");
  EXPECT_EQ(evaluate("greatest(a, -1)", "FLOAT", "-0"), "0.0");
  EXPECT_EQ(evaluate("-a", "UTINYINT", "1"), "255");
  EXPECT_EQ(evaluate("a // 0", "DOUBLE", "5.5"), "NULL");
  EXPECT_EQ(evaluate("epoch(a)", "DATE", "5881580-07-10"), "185542587014400.0");
  EXPECT_EQ(evaluate("date_diff('quarter', DATE '1970-01-01', a)", "DATE", "0044-03-15 (BC)"),
            "-8051");
  EXPECT_EQ(evaluate("date_sub('month', DATE '2024-01-31', a)", "DATE", "2024-02-29"), "1");
  EXPECT_EQ(evaluate("round_even(a, 0)", "DOUBLE", "2.5"), "2.0");
  EXPECT_EQ(evaluate("regexp_extract('a', a)", "VARCHAR", "("), "");
  EXPECT_EQ(evaluate("reverse(a)", "VARCHAR", "e\u0301a"), "ae\u0301");
  EXPECT_EQ(evaluate("substring(a, 9, -5)", "VARCHAR", "àbcdef"), "def");
}

TEST(ExprIr, WhatCannotTrapHasNoBranchAndNoCall) {
  for (const char* expression :
       {"i::BIGINT * j + 1", "m * m > 1.5 OR i IN (1, 2, j)", "i % 7",
        "CASE WHEN i > 0 THEN s ELSE 'none' END", "TRY_CAST(i AS TINYINT)"}) {
    EXPECT_THAT(ir_for(expression),
                testing::AllOf(Not(HasSubstr(" br ")), Not(HasSubstr(" call "))));
  }
}

TEST(ExprIr, CheckedArithmeticIsInline) {
  EXPECT_THAT(ir_for("i + j"), HasSubstr("llvm.sadd.with.overflow"));
  EXPECT_THAT(ir_for("ts + INTERVAL 1 HOUR"), Not(HasSubstr("native")));
  EXPECT_THAT(ir_for("ts + INTERVAL 1 MONTH"), HasSubstr("native"));
}

TEST(ExprIr, DoesNotGrowWithAListOfConstants) {
  std::string list = "0";
  for (int i = 1; i < 2000; ++i) {
    list += ", " + std::to_string(i * 7);
  }
  EXPECT_LT(ir_for("i IN (" + list + ")").size(), 2000U);
  EXPECT_EQ(evaluate("a IN (" + list + ")", "INTEGER", "13993"), "true");
  EXPECT_EQ(evaluate("a IN (" + list + ", NULL)", "INTEGER", "13994"), "NULL");
}

/// Wraps a column until the binder refuses, then walks the tree in every way.
void walk_deepest(ExprPtr (*wrap)(const ExprPtr&)) {
  ExprPtr expr = make_column(0, TypeId::Integer, "a");
  try {
    while (true) {
      expr = wrap(expr);
    }
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::Limit);
  }
  EXPECT_GT(expr->depth, 400U);
  EXPECT_GT(to_sql(*expr).size(), expr->depth);
  EXPECT_TRUE(CompiledExprs({expr}).run(0, {Value(TypeId::Integer, Datum::of(1))}).has_value());
}

void walk_deepest_trees() {
  static const ExprPtr kOther = make_column(0, TypeId::Integer, "a");
  walk_deepest([](const ExprPtr& e) { return make_call("+", {e, kOther}); });
  walk_deepest([](const ExprPtr& e) { return make_call("coalesce", {kOther, e}); });
  walk_deepest([](const ExprPtr& e) { return make_try(make_call("-", {e})); });
  walk_deepest([](const ExprPtr& e) { return make_in(kOther, {e}); });
  walk_deepest([](const ExprPtr& e) { return make_not(make_or({kOther, e})); });
}

TEST(Expr, TheDeepestTreesFitASmallStack) {
  test::on_small_stack(walk_deepest_trees);
}

}  // namespace
}  // namespace tenon::codegen::expr_test
