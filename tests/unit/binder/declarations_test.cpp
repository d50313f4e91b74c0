#include "binder/expr_facts.h"
#include "tests/unit/binder/script_helpers.h"

namespace tenon::script_test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr int64_t kSecond = 1'000'000;

const std::string kStream = R"(
  CREATE STREAM s (k INT NOT NULL, ts TIMESTAMP, other TIMESTAMP, PRIMARY KEY (K),
                   WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH (idle_timeout = INTERVAL 1 MINUTE, kafka.Group.id = 'g', "a.b" = 1, null = NA, header);)";

TEST(Declarations, DescribeAStream) {
  const bound::Relation stream = bind_script(kStream + "FROM s").relations.at(0);
  EXPECT_TRUE(stream.is_stream);
  EXPECT_THAT(stream.not_null, ElementsAre(0));
  EXPECT_THAT(stream.primary_key, ElementsAre(0));
  EXPECT_EQ(stream.watermark->column, 1);
  EXPECT_EQ(stream.watermark->delay, 5 * kSecond);
  EXPECT_EQ(stream.idle_timeout, 60 * kSecond);
  EXPECT_THAT(stream.options, ElementsAre(Pair("a.b", "1"), Pair("header", "true"),
                                          Pair("kafka.group.id", "g"), Pair("null", "NA")));
}

TEST(Declarations, AreChecked) {
  for (const auto& [statement, words] : std::vector<std::pair<std::string, std::string>>{
           {"CREATE TABLE x.t (a INT)", "schema \"x\""},
           {"CREATE TABLE t (a INT PRIMARY KEY, PRIMARY KEY (a))", "more than one"},
           {"CREATE TABLE t (a INT, PRIMARY KEY (z))", "no column \"z\""},
           {"CREATE TABLE t (a DECIMAL(39, 0))", "width"},
           {"CREATE TABLE t (a INT) WITH (path = 'a', PATH = 'b')", "twice"},
           {"CREATE TABLE t (a TIMESTAMP, WATERMARK FOR a AS a)", "needs a stream"},
           {"CREATE STREAM t (a INT, WATERMARK FOR a AS a)", "must be a TIMESTAMP"},
           {"CREATE STREAM t (a TIMESTAMP, WATERMARK FOR a AS a + INTERVAL 1 DAY)", "a - INTERVAL"},
           {"CREATE STREAM t (a TIMESTAMP, WATERMARK FOR a AS a - INTERVAL 1 MONTH)", "months"},
           {"SET max_fanout = 1", "mean \"max_fan_out\""},
           {"SET max_fan_out = 0", "above zero"},
           {"SET memory_limit = 'lots'", "size"},
           {"SET state_ttl = '-1 second'", "negative"},
           {"SET seek_to = 'middle'", "'earliest' or 'latest'"}}) {
    EXPECT_THAT(outcome(statement + "; SELECT 1"), fails("binder", words));
  }
  EXPECT_THAT(outcome("CREATE TABLE t (a TIMETZ); FROM t"), fails("unsupported", "TIME"));
}

TEST(Declarations, InsertFillsTheColumnsItLeavesOut) {
  const bound::Query query = bind_script(R"(
    CREATE TABLE t (a BIGINT, b INT DEFAULT 7, c DATE);
    INSERT INTO t (a) VALUES ('12'); FROM t)");
  const auto& row = query.relations.at(0).rows.at(0);
  EXPECT_EQ(row[0]->constant, Value(TypeId::BigInt, Datum::of<int64_t>(12)));
  EXPECT_EQ(row[1]->constant, Value(TypeId::Integer, Datum::of<int32_t>(7)));
  EXPECT_EQ(row[2]->constant, Value(TypeId::Date));
}

TEST(Settings, AreRead) {
  const bound::Settings settings = bind_script(R"(
    SET single_side_traps = 'eager'; SET max_fan_out TO 3; SET memory_limit = '1.5 GiB';
    SET state_ttl = INTERVAL 2 SECOND; SET cpu = 'x86-64';
    SELECT 1 SETTINGS seek_to = 'latest', keep_versions = 4)")
                                       .settings;
  EXPECT_TRUE(settings.eager_single_side_traps);
  EXPECT_EQ(settings.max_fan_out, 3);
  EXPECT_EQ(settings.memory_limit, uint64_t{3} << 29);
  EXPECT_EQ(settings.state_ttl, 2 * kSecond);
  EXPECT_EQ(settings.cpu, "x86-64");
  EXPECT_TRUE(settings.seek_to_latest);
  EXPECT_EQ(settings.keep_versions, 4);
}

TEST(Inputs, AreInferredOnceAndOnlyWhenNamed) {
  std::vector<std::pair<std::string, bool>> calls;
  const Environment environment{{{"O", true}, {"declared"}, {"unused"}},
                                [&](const bound::Relation& relation, bool drives) {
                                  calls.emplace_back(relation.name, drives);
                                  return Schema{{"k", TypeId::Integer}};
                                }};
  const bound::Query query = bind_script(R"(
    CREATE TABLE Declared (k INT); CREATE TABLE keyed (PRIMARY KEY (k)) WITH (path = 'k.csv');
    SELECT users.k FROM (FROM o), o, declared, keyed, 'data/users.csv.gz')",
                                         environment);
  EXPECT_THAT(calls,
              ElementsAre(Pair("O", true), Pair("keyed", false), Pair("data/users.csv.gz", false)));
  EXPECT_EQ(query.relations.at(0).input, "declared");
  EXPECT_THAT(query.relations.at(1).primary_key, ElementsAre(0));
  EXPECT_TRUE(query.relations.at(2).is_stream);
}

TEST(Snapshots, ReadTheirArguments) {
  const bound::Query query = bind_script(kStream + R"(
    FROM LATERAL SNAPSHOT(input => TABLE s, on_time => DESCRIPTOR(ts),
      load_completed_time => TIMESTAMP '1970-01-01 00:00:20',
      load_completed_idle_timeout => INTERVAL '3' SECOND, state_ttl => INTERVAL '1 day'))");
  const bound::Snapshot snapshot = *std::get<bound::Scan>(query.select.from->node).snapshot;
  EXPECT_EQ(snapshot.on_time, 1);
  EXPECT_EQ(snapshot.load_completed_time, 20 * kSecond);
  EXPECT_EQ(snapshot.load_completed_idle_timeout, 3 * kSecond);
  EXPECT_EQ(snapshot.state_ttl, 86'400 * kSecond);
}

TEST(Snapshots, CheckTheirArguments) {
  for (const auto& [argument, words] : std::vector<std::pair<std::string, std::string>>{
           {"on_time => DESCRIPTOR(other)", "watermark"},
           {"load_completed_time => TIMESTAMP '2026-01-01'", "needs on_time"},
           {"state_ttl => 5", "INTERVAL"},
           {"state_tll => INTERVAL 1 DAY", "mean \"state_ttl\""},
           {"input => TABLE s", "twice"}}) {
    const std::string call = "FROM SNAPSHOT(input => TABLE s, " + argument + ")";
    EXPECT_THAT(outcome(kStream + call), fails("binder", words));
  }
}

TEST(TimeBounds, AreABetween) {
  const auto where = [](const std::string& condition) {
    return bind_script(kStream + "FROM s WHERE " + condition).select.where;
  };
  EXPECT_TRUE(same_expr(*where("date_diff_within(2m, ts, other)"),
                        *where("other BETWEEN ts - INTERVAL 2 MINUTE AND ts + INTERVAL 2 MINUTE")));
  EXPECT_THAT(outcome(kStream + "FROM s WHERE date_diff_within(2x, ts, other)"),
              fails("binder", "duration"));
}

}  // namespace
}  // namespace tenon::script_test
