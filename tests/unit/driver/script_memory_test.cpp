// What a script takes to parse, bind and compile counts toward its own memory_limit.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "driver/query.h"
#include "tests/unit/binder/script_helpers.h"

namespace tenon::driver {
namespace {

using script_test::fails;
using script_test::outcome;
using script_test::repeat;

const std::string kTight = "SET memory_limit = '1MB';";
const std::string kTable = "CREATE TABLE t (k INT, s VARCHAR);";

auto is_too_large() {
  return fails("limit", "too large to compile within the memory_limit of 1000000");
}

std::string in_list(size_t length) {
  return kTable + "SELECT k FROM t WHERE k IN (" + repeat("1,", length) + "2)";
}

TEST(ScriptMemory, EachSortOfLongTextIsRefusedOnlyUnderATightLimit) {
  for (const std::string& sql : {
           in_list(150'000),
           "VALUES " + repeat("(1),", 80'000) + "(2)",
           kTable + "INSERT INTO t VALUES " + repeat("(1, 'a'),", 60'000) + "(2, 'b'); FROM t",
           kTable + repeat("INSERT INTO t VALUES (1, 'a');", 20'000) + "FROM t",
           kTable + "FROM t WHERE " + repeat("k < 1 OR ", 20'000) + "true",
           repeat(";", 200'000) + "SELECT 1",
       }) {
    EXPECT_THAT(outcome(kTight + sql), is_too_large()) << sql.substr(0, 80);
    EXPECT_EQ(outcome("SET memory_limit = '200MB';" + sql), "accepted") << sql.substr(0, 80);
  }
  EXPECT_EQ(outcome(kTight + in_list(50'000)), "accepted");
}

TEST(ScriptMemory, WhatBindingRepeatsCounts) {
  const std::string name = repeat("n", 100'000);
  std::string wide = "CREATE TABLE w (c0 INT";
  for (int column = 1; column < 1000; ++column) {
    wide += fmt::format(", c{} INT", column);
  }
  const std::vector<std::string> scripts = {
      wide + "); FROM w AS " + name,
      wide + "); INSERT INTO w (c0) VALUES " + repeat("(1),", 5000) + "(2); FROM w",
      kTable + "SELECT " + repeat("k,", 1000) + "1 FROM t AS " + name,
      "SELECT " + repeat("repeat('x', 60000),", 1000) + "1",
  };
  for (const std::string& sql : scripts) {
    EXPECT_THAT(outcome(kTight + sql), is_too_large()) << sql.substr(sql.size() - 40);
  }
}

TEST(ScriptMemory, TheLastLimitHoldsWhereverAndHoweverItIsWritten) {
  const std::string list = in_list(150'000);
  for (const std::string& sql : {
           list + " SETTINGS max_fan_out = 2, MEMORY_LIMIT = '1 MB'",
           "SET memory_limit = '1GB'; SET \"max_memory\" TO 1MB;" + list,
       }) {
    EXPECT_THAT(outcome(sql), is_too_large());
  }
  EXPECT_EQ(outcome(kTight + list + " SETTINGS memory_limit = '1GB'"), "accepted");
  EXPECT_EQ(outcome("/* SET memory_limit = '1MB'; */" + list), "accepted");
  EXPECT_EQ(outcome("CREATE TABLE u (a INT) WITH (x = 1, memory_limit = '1MB');" + list),
            "accepted");
}

TEST(ScriptMemory, GeneratedCodeCounts) {
  // Each column doubles the one before it, in a few bytes of SQL.
  std::string select = kTable + "SELECT k AS x0";
  for (int column = 1; column <= 13; ++column) {
    select += fmt::format(", x{0} + x{0} AS x{1}", column - 1, column);
  }
  const Query query(kTight + select + " FROM t");
  EXPECT_THAT([&] { Session(query, nullptr); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("too large to compile")));
  EXPECT_NO_THROW(Session(Query(kTight + in_list(50'000)), nullptr));
}

TEST(ScriptMemory, TheScriptCountsInTheBudgetOfItsRun) {
  EXPECT_GT(Query(in_list(50'000)).new_budget()->used(Budget::Use::Work), 50'000U * 100);
}

}  // namespace
}  // namespace tenon::driver
