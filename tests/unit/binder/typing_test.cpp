// The expected types are DuckDB 1.5.5's.

#include <gmock/gmock.h>

#include "binder/expr_facts.h"
#include "tests/unit/binder/script_helpers.h"

namespace tenon::script_test {
namespace {

std::string select(const std::string& expression) {
  return "CREATE TABLE t (t TINYINT, ut UTINYINT, i INTEGER, b BIGINT, ub UBIGINT, f FLOAT, "
         "x DOUBLE, m DECIMAL(10,2), w DECIMAL(38,30), s VARCHAR, d DATE, ts TIMESTAMP); SELECT " +
         expression + " FROM t";
}

ExprPtr bound(const std::string& expression) {
  return bind_script(select(expression)).select.outputs[0].value;
}

using Pairs = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Typing, ResultTypes) {
  for (const auto& [expression, type] :
       Pairs{{"t + 1", "TINYINT"},
             {"t + 1::INTEGER", "INTEGER"},
             {"t + 1000", "INTEGER"},
             {"t + ut", "BIGINT"},
             {"coalesce(t, ut)", "SMALLINT"},
             {"coalesce(1, 2, t)", "INTEGER"},
             {"-2147483648", "BIGINT"},
             {"00.50", "DECIMAL(4,2)"},
             {"m * i", "DECIMAL(18,2)"},
             {"m + b", "DECIMAL(22,2)"},
             {"w % 1::DECIMAL(38,0)", "DOUBLE"},
             {"coalesce(w, 1::DECIMAL(18,3))", "DECIMAL(38,23)"},
             {"round(m, 1)", "DECIMAL(10,1)"},
             {"m + NULL", "INTEGER"},
             {"f / 2", "FLOAT"},
             {"floor(i)", "DOUBLE"},
             {"d + INTERVAL 1 DAY", "TIMESTAMP"},
             {"date_part('epoch', d)", "DOUBLE"},
             {"strptime(s, '%Y %z')", "TIMESTAMP WITH TIME ZONE"}}) {
    EXPECT_EQ(bound(expression)->type.name(), type) << expression;
  }
}

TEST(Typing, FoldsConstants) {
  for (const auto& [expression, text] :
       Pairs{{"INTERVAL 5 MINUTE", "INTERVAL '00:05:00'"},
             {"INTERVAL '5' SECOND", "INTERVAL '00:00:05'"},
             {"DATE '2024-01-31' + INTERVAL 1 MONTH", "TIMESTAMP '2024-02-29 00:00:00'"},
             {"-(2 * 3.5)", "-7.0"},
             {"upper('it''s')", "'IT''S'"},
             {"TRY_CAST('x' AS DATE)", "NULL"}}) {
    EXPECT_EQ(bound(expression)->kind, ExprKind::Constant) << expression;
    EXPECT_EQ(to_sql(*bound(expression)), text);
  }
}

TEST(Typing, Refusals) {
  EXPECT_THAT(outcome(select("histogram(i)")), fails("unsupported", "histogram"));
  EXPECT_THAT(outcome(select("jaccard(s, s)")), fails("unsupported", "jaccard"));
  EXPECT_THAT(outcome(select("lowr(s)")), fails("binder", "did you mean \"lower\""));
  EXPECT_THAT(outcome(select("lower(i)")), fails("binder", "it takes (VARCHAR)"));
  EXPECT_THAT(outcome(select("i + '1'")), fails("binder", "ambiguous"));
  EXPECT_THAT(outcome(select("i < s")), fails("binder", "cannot compare INTEGER with VARCHAR"));
  EXPECT_THAT(outcome(select("i::DATE")), fails("binder", "no cast"));
  EXPECT_THAT(outcome(select("w * w")), fails("binder", "38 digits"));
  EXPECT_THAT(outcome(select("regexp_matches(s, '(')")), fails("binder", "regular expression"));
  EXPECT_THAT(outcome(select("strftime(d, s)")), fails("binder", "constant"));
}

TEST(Typing, RefusesATreeThatSharingWouldBlowUp) {
  EXPECT_THAT(outcome(select(repeat("nullif(", 40) + "i" + repeat(", 1)", 40))),
              fails("limit", "operations"));
}

TEST(Typing, TakesLongFlatLists) {
  EXPECT_EQ(bound("i < 0" + repeat(" OR i + 1 < 0", 11'000))->args.size(), 11'001U);
  EXPECT_EQ(bound("i = 0" + repeat(" OR i = 1", 20))->kind, ExprKind::In);
  EXPECT_EQ(bound("b = 0" + repeat(" OR i = 1", 20))->kind, ExprKind::Or);
}

TEST(ExprFacts, WhatCannotTrap) {
  for (const char* expression :
       {"i % 2", "i // 10", "ub // ub", "i::BIGINT * 2", "m + m", "x * x / 0", "b < ub",
        "year(d) + 1", "length(s) - 1", "substring(s, i, 2)", "lpad(s, i, '0')",
        "regexp_matches(s, 'a+')", "s LIKE 'a!%' ESCAPE '!'", "TRY(ln(x))", "TRY_CAST(s AS DATE)",
        "date_trunc('hour', ts)", "ts::DATE"}) {
    EXPECT_EQ(find_trap(*bound(expression)), nullptr) << expression;
  }
}

TEST(ExprFacts, FindsTheFirstOperationThatCanTrap) {
  for (const auto& [expression, trap] :
       Pairs{{"i + 1 > 0", "t.i + 1"},
             {"i % i", "t.i % t.i"},
             {"abs(s::INTEGER)", "CAST(t.s AS INTEGER)"},
             {"s = 1", "CAST(t.s AS INTEGER)"},
             {"i = 'x'", "CAST('x' AS INTEGER)"},
             {"TRY_CAST(-i AS TINYINT)", "-t.i"},
             {"d < ts", "CAST(t.d AS TIMESTAMP)"},
             {"regexp_matches(s, s)", "regexp_matches(t.s, t.s)"}}) {
    const ExprPtr expr = bound(expression);
    ASSERT_NE(find_trap(*expr), nullptr) << expression;
    EXPECT_EQ(to_sql(*find_trap(*expr)), trap);
  }
}

TEST(ExprFacts, ShowsOnlyTheParenthesesThatAreNeeded) {
  for (const char* text : {"t.i - (t.i - 1) * 2", "t.i - (t.i - 1)", "-(-t.i)",
                           "(t.i = 1 OR t.i = 2) AND t.s IS NOT NULL", "t.s || 'a' NOT LIKE 'b%'",
                           "t.i NOT IN (1, 2)", "CASE WHEN t.i > 0 THEN t.s END"}) {
    EXPECT_EQ(to_sql(*bound(text)), text);
  }
}

TEST(ExprFacts, NullPropagation) {
  const auto rejects = [](const char* expression) {
    const ColumnId null = bound("i")->column;
    return propagates_null(*bound(expression), [&](ColumnId column) { return column == null; });
  };
  EXPECT_TRUE(rejects("i + b > 0"));
  EXPECT_TRUE(rejects("i IN (1, b) OR i = 2"));
  EXPECT_FALSE(rejects("b IN (1, i)"));
  EXPECT_FALSE(rejects("i = 1 AND b = 1"));
  EXPECT_FALSE(rejects("greatest(i, b)"));
  EXPECT_FALSE(rejects("i IS DISTINCT FROM 1"));
}

TEST(ExprFacts, LostDigitsAndSameness) {
  EXPECT_TRUE(loses_digits(*bound("b::DOUBLE")));
  EXPECT_TRUE(loses_digits(*bound("i::FLOAT")));
  EXPECT_FALSE(loses_digits(*bound("i::DOUBLE")));
  EXPECT_FALSE(loses_digits(*bound("m::DOUBLE")));
  EXPECT_TRUE(same_expr(*bound("lower(s)"), *bound("  lcase((s))")));
  EXPECT_FALSE(same_expr(*bound("i + 1"), *bound("i + 2")));
}

TEST(Typing, OverloadsThatOnlyDuckDbHas) {
  for (const char* call :
       {"'8' << 1", "contains('a', NULL)", "gcd('8', '8')", "make_date('8')",
        "date_diff('day', NULL, '2026-01-01')", "regexp_extract('a', 'a', '0')"}) {
    EXPECT_THAT(outcome(select(call)), fails("binder", "ambiguous")) << call;
  }
  for (const char* call : {"hex(1.5::DOUBLE)", "hex(least(i, 1::UBIGINT))",
                           "lcm(2, least(i, 1::UBIGINT))", "list_slice([i], 1, 2, 1)"}) {
    EXPECT_THAT(outcome(select(call)), fails("unsupported", "is not supported")) << call;
  }
}

}  // namespace
}  // namespace tenon::script_test
