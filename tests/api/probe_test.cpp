#include <algorithm>
#include <optional>
#include <utility>

#include <gmock/gmock.h>

#include "tests/api/host.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Probe, GivesMatchesInDrivingOrder) {
  const Query query = lookup_query();
  Result result = probe(query, {2, 3, 1});
  EXPECT_THAT(pull(result), ElementsAre(20, 10));
  EXPECT_TRUE(result.done());
  EXPECT_EQ(result.taken(), 3);
  EXPECT_STREQ(query.output_schema()->children[0]->name, "v");
  EXPECT_THAT(query.metrics(), testing::ContainsRegex("\"rows_in\": ?3"));
}

TEST(Probe, EachResultHasItsOwnLimit) {
  const Query query = lookup_query("LIMIT 2");
  EXPECT_THAT(pull(probe(query, {1, 2, 1})), ElementsAre(10, 20));
  EXPECT_THAT(pull(probe(query, {2, 2, 1})), ElementsAre(20, 20));
}

TEST(Probe, FanOutComesInBoundedBatches) {
  std::string rows = "(0)";
  for (int i = 1; i < 2000; ++i) {
    rows += ", (0)";
  }
  const Query query =
      Script("CREATE STREAM f (k BIGINT); SELECT k FROM f, (VALUES " + rows + ") t(x)").compile();
  Result result = probe(query, Numbers(5000));
  int64_t total = 0;
  int64_t largest = 0;
  while (const auto batch = result.next()) {
    total += batch->length;
    largest = std::max(largest, batch->length);
  }
  EXPECT_EQ(total, 10'000'000);
  EXPECT_LE(largest, 1 << 21);
}

TEST(Probe, OutputOutlivesTheQueryAndTheInput) {
  std::atomic<int> releases = 0;
  Arrow<ArrowArray> output;
  {
    std::optional<Query> query = Script("CREATE STREAM f (k BIGINT); SELECT k FROM f").compile();
    Result result = query->probe(*query->input_schema(), batch_of({{4, 5}}, &releases).get());
    query.reset();
    output = result.next();
  }
  EXPECT_THAT(first_column(*output), ElementsAre(4, 5));
  output = {};
  EXPECT_EQ(releases, 1);
}

TEST(Probe, ATrapFollowsTheRowsBeforeItAndRepeats) {
  const Query query = Script("CREATE STREAM f (k BIGINT); SELECT k + 1 FROM f").compile();
  Result result = probe(query, {1, INT64_MAX, 3});
  EXPECT_THAT(first_column(*result.next()), ElementsAre(2));
  EXPECT_THAT(failure_of([&] { result.next(); }), StartsWith("trap: error[trap]"));
  EXPECT_THAT(failure_of([&] { result.next(); }), StartsWith("trap: "));
  EXPECT_THAT(pull(probe(query, {3})), ElementsAre(4));
}

TEST(Probe, AFailedCallStillReleasesItsBatch) {
  const Query query = lookup_query();
  const auto other = Script("SELECT 'x' AS k").compile().output_schema();
  std::atomic<int> releases = 0;
  auto batch = batch_of({{1}}, &releases);
  EXPECT_THAT(failure_of([&] { (void)query.probe(*other, batch.get()); }),
              AllOf(StartsWith("input: "), HasSubstr("\"k\""), HasSubstr("VARCHAR")));
  EXPECT_EQ(releases, 1);

  batch = batch_of({{1}}, &releases);
  EXPECT_EQ(tenon_probe(nullptr, &*other, batch.get(), nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(releases, 2);
}

TEST(Probe, CancelStopsOpenResultsOnly) {
  const Query query = lookup_query();
  Result open = probe(query, {1});
  query.cancel();
  EXPECT_THAT(failure_of([&] { open.next(); }), StartsWith("cancelled: "));
  EXPECT_THAT(pull(probe(query, {1})), ElementsAre(10));
}

TEST(Probe, AnInterruptStopsOneCall) {
  bool stop = false;
  const Query query =
      Script("CREATE STREAM f (k BIGINT); SELECT k + 1 FROM f")
          .set_interrupt([](void* flag) -> int { return *static_cast<bool*>(flag); }, &stop)
          .compile();
  stop = true;
  EXPECT_THAT(failure_of([&] { pull(probe(query, Numbers(100'000))); }), StartsWith("cancelled: "));
  stop = false;
  EXPECT_THAT(pull(probe(query, {1})), ElementsAre(2));
}

TEST(Script, ExplainsFromSchemasAndRunsOnceItHasRows) {
  const std::string rows = "SELECT 1::BIGINT AS k, 7::BIGINT AS v";
  const Query query = Script("WITH c AS (FROM f) SELECT v FROM c JOIN d USING (k)")
                          .declare_stream(nullptr, *lookup_query().input_schema())
                          .declare_table("d", *Script(rows).compile().output_schema())
                          .compile();
  EXPECT_THAT(query.explain("json"), HasSubstr("BIGINT"));
  EXPECT_THAT(failure_of([&] { pull(probe(query, {1})); }),
              AllOf(StartsWith("usage: "), HasSubstr("\"d\" has a schema but no rows")));
  query.replace_table("d", stream_of(rows).get());
  EXPECT_THAT(pull(probe(query, {1})), ElementsAre(7));
}

TEST(Script, RunsItsOwnRowsAgainAndAgain) {
  const Query query = Script("SELECT a.k FROM t a JOIN t b USING (k)")
                          .add_table("t", stream_of("SELECT 3::BIGINT AS k").get())
                          .compile();
  EXPECT_THAT(pull(query.run()), ElementsAre(3));
  EXPECT_THAT(pull(query.run()), ElementsAre(3));
  query.replace_table("t", stream_of("SELECT 4::BIGINT AS k").get());
  EXPECT_THAT(pull(query.run()), ElementsAre(4));
  EXPECT_THAT(failure_of([] { (void)lookup_query().run(); }), StartsWith("usage: "));
}

TEST(Script, RefusesFiles) {
  for (const char* sql : {"FROM 'orders.csv'", "CREATE TABLE t WITH (path = 't.csv'); FROM t",
                          "CREATE TABLE t (k INT) WITH (path = 't.csv'); FROM t"}) {
    EXPECT_THAT(failure_of([&] { Script(sql).compile(); }),
                AllOf(StartsWith("unsupported: "), HasSubstr("names a file")))
        << sql;
  }
}

TEST(Script, AsksItsOpenerForFiles) {
  const auto open = [](void* scripts, const char* name, const char* script, ArrowArrayStream* out) {
    *static_cast<std::string*>(scripts) += std::string(name) + ": " + script;
    *out = std::exchange(*stream_of("SELECT 7::BIGINT AS k").get(), {});
    return 0;
  };
  const std::string sql = "CREATE TABLE t (k BIGINT) WITH (header = false); SELECT k + 1 FROM t";
  tenon_script* script = nullptr;
  ASSERT_EQ(tenon_script_new(sql.data(), sql.size(), &script), TENON_OK);
  ASSERT_EQ(tenon_script_add_path(script, "t", "it's.csv", 0), TENON_OK);
  std::string asked;
  ASSERT_EQ(tenon_script_set_opener(script, open, &asked), TENON_OK);
  tenon_query* query = nullptr;
  ASSERT_EQ(tenon_compile(script, &query), TENON_OK);
  tenon_script_free(script);
  EXPECT_EQ(asked, "");

  tenon_result* result = nullptr;
  ASSERT_EQ(tenon_run(query, &result), TENON_OK);
  Arrow<ArrowArray> batch;
  ASSERT_EQ(tenon_result_next(result, batch.get()), TENON_OK);
  EXPECT_THAT(first_column(*batch.get()), ElementsAre(8));
  EXPECT_THAT(asked, AllOf(StartsWith("t: "), HasSubstr("'header' = 'false'"),
                           HasSubstr("'path' = 'it''s.csv'")));
  tenon_result_free(result);
  tenon_query_free(query);
}

TEST(Script, RefusesOptionsThatOnlyAReaderCanHonour) {
  for (const char* sql : {"CREATE STREAM s (k INT) WITH (op_column = 'op'); FROM s",
                          "CREATE STREAM s (k INT) WITH (seek_to = 'latest'); FROM s",
                          "SET seek_to = 'latest'; CREATE STREAM s (k INT); FROM s"}) {
    EXPECT_THAT(failure_of([&] { Script(sql).compile(); }), StartsWith("unsupported: ")) << sql;
  }
}

TEST(Script, FailuresHaveTheirClassAndPlace) {
  EXPECT_THAT(failure_of([] { Script("").compile(); }), StartsWith("syntax: "));
  EXPECT_THAT(failure_of([] { Script("SELECT nope").compile(); }),
              AllOf(StartsWith("binder: error[binder]"), HasSubstr("^")));
  EXPECT_THAT(failure_of([] { Script("").set_option("threads", "0"); }), StartsWith("usage: "));
  EXPECT_THAT(failure_of([] { Script("").set_option("thread", "1"); }), StartsWith("usage: "));
  EXPECT_THAT(failure_of([] { lookup_query().explain("xml"); }), StartsWith("usage: "));
}

TEST(Replace, AFailureChangesNothing) {
  const Query query = lookup_query();
  EXPECT_THAT(failure_of([&] { query.replace_table("d", stream_of("SELECT 1::BIGINT k").get()); }),
              AllOf(StartsWith("input: "), HasSubstr("\"v\"")));
  EXPECT_THAT(failure_of([&] { query.replace_table("f", stream_of("SELECT 1::BIGINT k").get()); }),
              StartsWith("usage: "));
  EXPECT_THAT(pull(probe(query, {1})), ElementsAre(10));
}

TEST(Interface, NullArgumentsAreUsageErrors) {
  const Query query = lookup_query();
  tenon_result* result = nullptr;
  EXPECT_EQ(tenon_script_new(nullptr, 0, nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_compile(nullptr, nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_explain(query.get(), "text", nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_probe_stream(query.get(), nullptr, &result), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_result_next(nullptr, nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_signal(query.get(), nullptr, "end", nullptr), TENON_ERROR_USAGE);
  EXPECT_EQ(tenon_checkpoint(query.get(), nullptr, nullptr), TENON_ERROR_USAGE);
  EXPECT_THAT(tenon_last_message(), HasSubstr("`write` is NULL"));
}

}  // namespace
}  // namespace tenon::test
