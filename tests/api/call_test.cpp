#include <array>
#include <string_view>

#include <gmock/gmock.h>

#include "tests/api/host.h"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define TENON_COUNTS_ALLOCATIONS
namespace {
thread_local size_t allocations = 0;
}

// NOLINTBEGIN: the C library's own names.
extern "C" void* __libc_malloc(size_t size);
extern "C" __attribute__((visibility("default"))) void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}
// NOLINTEND
#endif

namespace tenon::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

tenon_value integer_value(int64_t number) {
  return {.as = {.integer = number}};
}

tenon_value text_value(std::string_view text) {
  return {.as = {.bytes = {text.begin(), text.size()}}};
}

std::string_view text_of(const tenon_value& value) {
  return {value.as.bytes.data, value.as.bytes.size};
}

TEST(RowCall, JoinsRowsAndSeesAReplacedTable) {
  const Query query = lookup_query();
  RowCall call = query.row_call();
  const std::array keys{integer_value(2), integer_value(3), tenon_value{.is_null = 1},
                        integer_value(1)};
  RowCall::Output output = call.join(keys.data(), keys.size());
  ASSERT_EQ(output.rows, 2U);
  EXPECT_EQ(output.values[0].as.integer, 20);
  EXPECT_EQ(output.values[1].as.integer, 10);
  EXPECT_THAT(query.metrics(), testing::ContainsRegex("\"rows_in\": ?4"));
  EXPECT_EQ(call.join(nullptr, 0).rows, 0U);

  query.replace_table("d", stream_of("SELECT 2::BIGINT AS k, 7::BIGINT AS v").get());
  output = call.join(keys.data());
  ASSERT_EQ(output.rows, 1U);
  EXPECT_EQ(output.values[0].as.integer, 7);
}

TEST(RowCall, EachKindOfValueComesBack) {
  const Query query = Script(R"(
    CREATE STREAM f (t TINYINT, r FLOAT, d DECIMAL(30,2), u UUID, i INTERVAL, s VARCHAR);
    SELECT t, r, d, u, i, s, concat_ws(' ', t, r, d, u, i), NULL::DATE FROM f)")
                          .compile();
  const std::array<tenon_value, 6> row{integer_value(-128),
                                       {.as = {.real = 1.5}},
                                       {.as = {.wide = {0, 1}}},
                                       {.as = {.wide = {1, uint64_t{15} << 60}}},
                                       {.as = {.interval = {1, 2, 3'000'000}}},
                                       text_value("a string of some length")};
  RowCall call = query.row_call();
  const tenon_value* out = call.join(row.data()).values;
  EXPECT_EQ(out[0].as.integer, -128);
  EXPECT_EQ(out[1].as.real, 1.5);
  EXPECT_EQ(out[2].as.wide.high, 1U);
  EXPECT_EQ(out[3].as.wide.low, 1U);
  EXPECT_EQ(out[4].as.interval.days, 2);
  EXPECT_EQ(text_of(out[5]), "a string of some length");
  EXPECT_EQ(text_of(out[6]),
            "-128 1.5 184467440737095516.16 f0000000-0000-0000-0000-000000000001 "
            "1 month 2 days 00:00:03");
  EXPECT_EQ(out[7].is_null, 1);
}

std::string failure_for(const std::string& column, int64_t number, size_t rows = 1) {
  return failure_of([&] {
    const Query query = Script("CREATE STREAM f (x " + column + "); SELECT x FROM f").compile();
    const std::vector values(rows, integer_value(number));
    EXPECT_EQ(query.row_call().join(values.data(), rows).rows, rows);
  });
}

TEST(RowCall, WhatItsTypeCannotHoldIsRefused) {
  for (const auto& [type, greatest] :
       {std::pair("BOOLEAN", 1), {"TINYINT", 127}, {"UTINYINT", 255}, {"DECIMAL(3,1)", 999}}) {
    EXPECT_EQ(failure_for(type, greatest), "");
    EXPECT_THAT(failure_for(type, greatest + 1), HasSubstr("\"x\" of row 1: the value is out of"));
    EXPECT_THAT(failure_for(type, -1000), StartsWith("input"));
  }
  EXPECT_EQ(failure_for("BIGINT", 1, 1024), "");
  EXPECT_THAT(failure_for("BIGINT", 1, 1025), HasSubstr("takes only 1024"));
  EXPECT_THAT(failure_for("BIGINT[]", 1), StartsWith("unsupported"));
}

TEST(RowCall, ItGoesOnAfterATrap) {
  const Query query =
      Script("CREATE STREAM f (k BIGINT NOT NULL); SELECT k::TINYINT FROM f").compile();
  RowCall call = query.row_call();
  const std::array keys{integer_value(1), integer_value(300), tenon_value{.is_null = 1}};
  EXPECT_THAT(failure_of([&] { (void)call.join(keys.data(), 2); }), HasSubstr("row 2"));
  EXPECT_THAT(failure_of([&] { (void)call.join(&keys[2]); }), StartsWith("input"));
  EXPECT_EQ(call.join(keys.data()).values[0].as.integer, 1);
}

TEST(RowCall, ARowWaitsForTheGate) {
  const Query query = Script(R"(
    CREATE STREAM f (k BIGINT); CREATE STREAM d (k BIGINT, v BIGINT);
    SELECT v FROM f LATEST JOIN d USING (k))")
                          .compile();
  RowCall call = query.row_call();
  const tenon_value key = integer_value(1);
  EXPECT_EQ(call.capacity(), 1U);
  query.signal("d", "history_start");
  query.push("d", *query.input_schema("d"), batch_of({{1}, {10}}).get());
  EXPECT_EQ(call.join(&key).status, TENON_GATE_CLOSED);
  query.signal("d", "history_end");
  for (int round = 0; round < 2; ++round) {
    const RowCall::Output output = call.join(&key);
    ASSERT_EQ(output.rows, 1U);
    EXPECT_EQ(output.values[0].as.integer, 10);
  }
}

TEST(RowCall, QueriesWhoseRowsWaitInAResultAreRefused) {
  for (const auto& [stream, cause] :
       {std::pair("PRIMARY KEY) WITH (wait_on_miss = INTERVAL '1' SECOND)", "wait_on_miss"),
        {")", "two-way"}}) {
    const Query query =
        Script(std::string("CREATE STREAM f (k BIGINT); CREATE STREAM d (k BIGINT ") + stream +
               "; SELECT k FROM f JOIN d USING (k)")
            .compile();
    EXPECT_THAT([&] { query.row_call(); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

#ifdef TENON_COUNTS_ALLOCATIONS
TEST(RowCall, AllocatesNothingOnceItIsWarm) {
  const Query query = Script(R"(
    CREATE STREAM f (s VARCHAR);
    SELECT upper(s), v FROM f JOIN (VALUES ('key', 'a value of some length'), ('key', 'b')) d(s, v)
    USING (s))")
                          .compile();
  RowCall call = query.row_call();
  const tenon_value key = text_value("key");
  const auto allocations_in = [&](int calls) {
    const size_t before = allocations;
    size_t rows = 0;
    for (int done = 0; done < calls; ++done) {
      rows += call.join(&key).rows;
    }
    const size_t made = allocations - before;
    EXPECT_EQ(rows, 2U * calls);
    return made;
  };
  // These are also the calls in which the code is optimised.
  EXPECT_GT(allocations_in(100), 0U);
  EXPECT_EQ(allocations_in(2000), 0U);
}
#endif

}  // namespace
}  // namespace tenon::test
