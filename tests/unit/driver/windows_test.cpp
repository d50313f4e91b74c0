#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/driver/rig.h"

// A window is all or nothing, wherever the thresholds cut it.
namespace tenon::runtime {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int64_t kFanOut = 40;

class WindowsTest : public ::testing::TestWithParam<std::tuple<const char*, size_t>> {
 protected:
  static Rig::Setup setup(std::map<std::string, Event> tables = {}) {
    return {std::move(tables), std::get<0>(GetParam()), std::get<1>(GetParam())};
  }
  static Rig::Setup reporting(std::map<std::string, Event> tables = {}) {
    Rig::Setup with_reports = setup(std::move(tables));
    with_reports.rejects = with_reports.misses = true;
    return with_reports;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Thresholds, WindowsTest,
    ::testing::Combine(::testing::Values("", "1", "2", "3", "7", "notes=2", "batch_rows=5",
                                         "frame_rows=8,batch_rows=5,held_batches=1",
                                         "batch_bytes=50,frame_bytes=1", "lane_rows=3"),
                       ::testing::Values(1, 3)));

/// Row `id` traps on its last match if `id % 5 == 1`, and misses if `id % 5 == 3`.
TEST_P(WindowsTest, ARowThatTrapsLateInItsMatchesLeavesNothing) {
  Rig rig(R"(CREATE STREAM o (id BIGINT, k BIGINT); CREATE TABLE u (k BIGINT, n BIGINT);
             SELECT id, CAST(n + (id % 5 = 1)::INT * 89 AS TINYINT) FROM o JOIN u USING (k))",
          reporting({{"u", rows_of(Numbers(kFanOut, 1), iota(kFanOut))}}));
  rig.send(0, rows_of(iota(30), series(30, [](int64_t id) { return int64_t{id % 5 != 3}; })));

  Lines output;
  Lines rejects;
  Lines misses;
  for (int64_t id = 0; id < 30; ++id) {
    if (id % 5 == 1) {
      rejects.push_back(fmt::format("o row {}", id + 1));
    } else if (id % 5 == 3) {
      misses.push_back(fmt::format("{} u", id));
    } else {
      std::ranges::copy(series(kFanOut, [&](int64_t n) { return fmt::format("{},{}", id, n); }),
                        std::back_inserter(output));
    }
  }
  EXPECT_EQ(rig.output, output);
  EXPECT_EQ(rig.rejects, rejects);
  EXPECT_EQ(rig.misses, misses);
  const Metrics metrics = rig.engine().metrics();
  EXPECT_EQ(metrics.rows_in, 30U);
  EXPECT_EQ(metrics.rows_out, output.size());
  EXPECT_EQ(metrics.joins[0].probes, 24U);
  EXPECT_EQ(metrics.joins[0].matches, output.size());
}

TEST_P(WindowsTest, ATrapComesAfterTheRowsBeforeIt) {
  Rig rig("CREATE STREAM o (id BIGINT); SELECT CAST(id * 10 AS TINYINT) FROM o", setup());
  runtime::Run run = rig.engine().offer(0, rows_of(iota(30)));
  EXPECT_THAT([&] { rig.drain(run); }, ThrowsMessage<Error>(HasSubstr("row 14")));
  EXPECT_EQ(rig.output, series(13, [](int64_t id) { return std::to_string(id * 10); }));
  EXPECT_EQ(run.taken(), 13U);
}

TEST_P(WindowsTest, LimitKeepsTheMissesBeforeItAndCountsNoRowAfter) {
  Rig rig(R"(CREATE STREAM o (k BIGINT); CREATE TABLE u (k BIGINT, n BIGINT);
             SELECT n FROM o JOIN u USING (k) LIMIT 3)",
          reporting({{"u", rows_of(Numbers(3000, 1), iota(3000))}}));
  rig.send(0, rows_of(Numbers{0, 0, 1, 0, 1}));
  EXPECT_THAT(rig.output, ElementsAre("0", "1", "2"));
  EXPECT_THAT(rig.misses, ElementsAre("0 u", "1 u"));
  EXPECT_EQ(rig.engine().metrics().rows_in, 3U);
}

TEST_P(WindowsTest, ComputedStringsSurviveThePausesOfEveryKernel) {
  const auto name = [](int64_t n) { return fmt::format("a name too long to be inline {}", n % 4); };
  Rig rig(R"(CREATE STREAM o (id BIGINT, s VARCHAR); CREATE TABLE u (n BIGINT, s VARCHAR);
             SELECT id, upper(o.s) || n FROM o JOIN u
               ON upper(o.s) = upper(u.s) AND (o.s || n) <> (u.s || id) WHERE o.s || '!' <> '')",
          reporting({{"u", rows_of(iota(12), series(12, name))}}));
  rig.send(0, rows_of(iota(20), series(20, name)));
  Lines output;
  for (int64_t id = 0; id < 20; ++id) {
    for (int64_t n = id % 4; n < 12; n += 4) {
      if (n != id) {
        output.push_back(fmt::format("{},A NAME TOO LONG TO BE INLINE {}{}", id, id % 4, n));
      }
    }
  }
  EXPECT_EQ(rig.output, output);
}

TEST_P(WindowsTest, ARowThatOneSideOfATableRejectsReachesNone) {
  Rig rig(R"(CREATE STREAM o (k BIGINT); CREATE TABLE u (k BIGINT) WITH (rejects = true);
             SELECT a.k, b.k FROM o LEFT JOIN u a ON o.k = a.k
               LEFT JOIN u b ON o.k = CAST(b.k AS TINYINT) LEFT JOIN (FROM u LIMIT 2) c ON o.k = c.k)",
          reporting({{"u", rows_of(Numbers{1, 200, 2, 3, 300, 4})}}));
  rig.send(0, rows_of(Numbers{1, 200, 4, 300}));
  EXPECT_THAT(rig.output, ElementsAre("1,1", "NULL,NULL", "4,4", "NULL,NULL"));
  EXPECT_THAT(rig.rejects, ElementsAre("u row 2", "u row 5"));
}

TEST_P(WindowsTest, AFilteredTableKeepsItsOrder) {
  Rig rig(R"(CREATE STREAM o (k BIGINT); CREATE TABLE u (n BIGINT);
             SELECT n FROM o JOIN u ON n % 3 = 0)",
          setup({{"u", rows_of(iota(600))}}));
  rig.send(0, rows_of(Numbers{0}));
  EXPECT_EQ(rig.output, series(200, [](int64_t n) { return std::to_string(3 * n); }));
}

TEST_P(WindowsTest, ARejectedRightRowDoesNotCountAsTheMatchOfALeftOne) {
  Rig rig(R"(CREATE STREAM l (id BIGINT, t TIMESTAMP, WATERMARK FOR t AS t);
             CREATE STREAM r (id BIGINT, t TIMESTAMP, v BIGINT, WATERMARK FOR t AS t)
               WITH (rejects = true);
             SELECT l.id, CAST(v AS TINYINT) FROM l LEFT JOIN r
               ON l.id = r.id AND date_diff_within(1s, l.t, r.t))",
          reporting());
  rig.send(0, rows_of(iota(3), Numbers(3, 0)));
  rig.send(1, rows_of(iota(3), Numbers(3, 0), Numbers{1, 1000, 3}));
  rig.send(1, {.kind = EventKind::End});
  EXPECT_THAT(rig.output, ElementsAre("0,1", "2,3", "1,NULL"));
  EXPECT_THAT(rig.rejects, ElementsAre("r row 5"));
}

TEST_P(WindowsTest, ARowMeetsAStreamAsItWasWhenTheRowBegan) {
  Rig rig(R"(CREATE STREAM o (k BIGINT); CREATE STREAM s (k BIGINT, v VARCHAR, PRIMARY KEY (k));
             CREATE TABLE u (n BIGINT); SELECT v, n FROM o JOIN s USING (k), u)",
          setup({{"u", rows_of(iota(kFanOut))}}));
  const std::string old_value = "the value when the row began";
  rig.send(1, rows_of(Numbers{0}, Lines{old_value}));
  runtime::Run run = rig.engine().offer(0, rows_of(Numbers{0}));
  ASSERT_TRUE(rig.pull(run));
  // So many that the side moves.
  rig.send(1, rows_of(iota(500), Lines(500, "a value that came within the row")));
  rig.drain(run);
  EXPECT_EQ(rig.output,
            series(kFanOut, [&](int64_t n) { return fmt::format("{},{}", old_value, n); }));
}

TEST_P(WindowsTest, ARunThatIsDroppedWithinARowLeavesNothingBehind) {
  Rig rig(R"(CREATE STREAM o (k BIGINT); CREATE STREAM s (k BIGINT, PRIMARY KEY (k));
             CREATE TABLE u (n BIGINT); SELECT k, n FROM o JOIN s USING (k), u)",
          setup({{"u", rows_of(iota(kFanOut))}}));
  rig.send(1, rows_of(Numbers{1}));
  EXPECT_TRUE(rig.engine().offer(0, rows_of(Numbers(9, 1))).next());
  rig.send(1, rows_of(Numbers{2}));
  rig.send(0, rows_of(Numbers{2}));
  EXPECT_EQ(rig.output, series(kFanOut, [](int64_t n) { return fmt::format("2,{}", n); }));
}

}  // namespace
}  // namespace tenon::runtime
