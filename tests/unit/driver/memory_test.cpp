#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/driver/rig.h"

// What a query holds is within its memory_limit, or it is refused.
namespace tenon::runtime {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum Budget::Use;

constexpr size_t kMegabyte = size_t{1} << 20;

/// Returns how many rows came. The batches are kept, as a host would keep them.
size_t count_output(const Rig& rig, Event event, size_t most_bytes_in_batch) {
  std::vector<Batch> kept;
  size_t rows = 0;
  Run run = rig.engine().offer(0, std::move(event));
  while (std::optional<Batch> batch = run.next()) {
    const int32_t* const offsets = batch->columns[0].offsets;
    EXPECT_LE(offsets[batch->rows] - offsets[0], most_bytes_in_batch);
    rows += kept.emplace_back(std::move(*batch)).rows;
  }
  return rows;
}

TEST(Memory, WideValuesComeInSmallBatches) {
  const Lines wide{std::string(kMegabyte, 'w')};
  for (const char* select : {"u.s FROM o JOIN u USING (k)", "u.s || o.k FROM o JOIN u USING (k)",
                             "coalesce(u.s, o.s) FROM o JOIN u USING (k)",
                             "u.s FROM o JOIN u ON o.k = u.k AND u.s || o.s <> ''",
                             "u.s FROM o JOIN u USING (k) JOIN u w ON w.s = u.s || o.s"}) {
    for (const size_t threads : {1, 4}) {
      const Rig rig(std::string(R"(SET memory_limit = '3MB'; CREATE STREAM o (k BIGINT, s VARCHAR);
                                   CREATE TABLE u (k BIGINT, s VARCHAR); SELECT )") +
                        select,
                    {{{"u", rows_of(Numbers{1}, wide)}}, "lane_rows=10", threads});
      EXPECT_EQ(count_output(rig, rows_of(Numbers(60, 1), Lines(60)), 2 * kMegabyte), 60U)
          << select;
    }
  }
}

TEST(Memory, AWideDrivingValueIsCutUpByItsFanOut) {
  const Rig rig(R"(SET memory_limit = '1MB'; CREATE STREAM o (s VARCHAR); CREATE TABLE u (n BIGINT);
                   SELECT s FROM o, u)",
                {{{"u", rows_of(iota(60))}}});
  EXPECT_EQ(count_output(rig, rows_of(Lines{std::string(kMegabyte, 'w')}), 2 * kMegabyte), 60U);
}

TEST(Memory, AChangeWithinARowThatIsTooLargeToKeepFailsThatRunAlone) {
  Rig rig(R"(SET memory_limit = '2MB'; CREATE STREAM o (k BIGINT); CREATE TABLE u (n BIGINT);
             CREATE STREAM s (k BIGINT, v VARCHAR, PRIMARY KEY (k));
             SELECT v FROM o JOIN s USING (k), u)",
          {{{"u", rows_of(iota(60))}}});
  rig.send(1, rows_of(Numbers{1}, Lines{std::string(kMegabyte, 'w')}));
  EXPECT_EQ(count_output(rig, rows_of(Numbers{1}), 2 * kMegabyte), 60U);

  runtime::Run run = rig.engine().offer(0, rows_of(Numbers{1}));
  ASSERT_TRUE(run.next());
  rig.send(1, rows_of(Numbers{1}, Lines{"narrow"}));
  EXPECT_THAT([&] { rig.drain(run); }, ThrowsMessage<Error>(HasSubstr("memory_limit")));
  rig.send(0, rows_of(Numbers{1}));
  EXPECT_THAT(rig.output, Contains("narrow").Times(60));
}

/// The table takes 3.2 MB, and a copy of it would not fit beside it.
TEST(Memory, RepeatedKeysAreSortedInPlaceOrRefused) {
  constexpr int64_t kRows = 100'000;
  const Numbers keys = series(kRows, [](int64_t n) { return n * 7919 % 1000; });
  const Rig::Setup setup{{{"u", rows_of(keys, iota(kRows), iota(kRows))}}};
  const auto sql = [](std::string_view limit) {
    return fmt::format(R"(SET memory_limit = '{}'; CREATE STREAM o (k BIGINT);
      CREATE TABLE u (k BIGINT, a BIGINT, b BIGINT); SELECT a, b FROM o JOIN u USING (k))",
                       limit);
  };
  for (const char* limit : {"5MB", "50MB"}) {
    Rig rig(sql(limit), setup);
    rig.send(0, rows_of(Numbers{919}));
    EXPECT_EQ(rig.output,
              series(100, [](int64_t n) { return fmt::format("{0},{0}", (1000 * n) + 1); }));
  }
  EXPECT_THAT([&] { Rig(sql("3500KB"), setup); }, ThrowsMessage<Error>(HasSubstr("storing u")));
}

TEST(Memory, AStreamAtItsLimitKeepsWhatItTookAndGoesOnAfterDeletes) {
  Rig rig(R"(SET memory_limit = '100KB'; CREATE STREAM o (k BIGINT);
             CREATE STREAM s (k BIGINT, v VARCHAR, PRIMARY KEY (k));
             SELECT k, length(v) FROM o JOIN s USING (k))",
          {});
  const Lines values(1000, std::string(200, 'v'));
  runtime::Run run = rig.engine().offer(1, rows_of(iota(1000), values));
  EXPECT_THAT([&] { rig.drain(run); }, ThrowsMessage<Error>(HasSubstr("storing s")));
  const auto taken = static_cast<int64_t>(run.taken());
  EXPECT_GT(taken, 200);
  EXPECT_LE(rig.budget->used(State), 100'000U);
  rig.send(0, rows_of(iota(1000)));
  EXPECT_EQ(rig.output, series(taken, [](int64_t k) { return fmt::format("{},200", k); }));

  Event deletes = rows_of(iota(1000), values);
  deletes.ops.assign(1000, Op::Delete);
  rig.send(1, std::move(deletes));
  rig.send(1, rows_of(iota(200), Lines(200, values[0])));
  EXPECT_EQ(rig.engine().metrics().joins[0].rows, 200U);
}

TEST(Memory, DeletesFromAFullSideTakeNothing) {
  Rig rig(R"(SET memory_limit = '200KB'; CREATE STREAM o (k BIGINT);
             CREATE STREAM s (k BIGINT, v BIGINT, PRIMARY KEY (k));
             SELECT v FROM o JOIN s USING (k))",
          {});
  runtime::Run run = rig.engine().offer(1, rows_of(iota(50'000), iota(50'000)));
  EXPECT_THAT([&] { rig.drain(run); }, ThrowsMessage<Error>(HasSubstr("storing s")));
  const auto taken = static_cast<int64_t>(run.taken());
  const size_t when_full = rig.budget->used(State);
  for (int64_t first = 0; first < taken; first += 100) {
    const Numbers keys = series(100, [&](int64_t n) { return first + n; });
    Event deletes = rows_of(keys, keys);
    deletes.ops.assign(keys.size(), Op::Delete);
    rig.send(1, std::move(deletes));
    ASSERT_LE(rig.budget->used(State), when_full);
  }
  rig.send(1, rows_of(iota(100), iota(100)));
  EXPECT_EQ(rig.engine().metrics().joins[0].rows, 100U);
}

TEST(Memory, TheScratchOfAWideRowIsGivenBack) {
  Rig rig("CREATE STREAM o (n BIGINT); SELECT length(repeat('x', n)) FROM o", {});
  rig.send(0, rows_of(Numbers{50'000'000}));
  EXPECT_EQ(rig.output, Lines{"50000000"});
  EXPECT_LT(rig.budget->used(Work), 4 * kMegabyte);
}

TEST(Memory, OneHeldBatchIsEnoughToRehearseARow) {
  Rig rig(
      R"(CREATE STREAM o (k BIGINT); CREATE TABLE u (k BIGINT, n BIGINT);
             SELECT n FROM o JOIN u USING (k))",
      {.tables = {{"u", rows_of(series(22, [](int64_t n) { return n < 2 ? 0L : 1L; }), iota(22))}},
       .thresholds = "frame_rows=8,batch_rows=5,held_batches=1",
       .rejects = true});
  rig.send(0, rows_of(Numbers{0, 1}));
  EXPECT_EQ(rig.output, series(22, [](int64_t n) { return std::to_string(n); }));
}

TEST(Memory, EveryKindOfSideCountsAndGivesAllBack) {
  const Event rows = rows_of(iota(20'000), iota(20'000));
  for (const char* join :
       {"JOIN u USING (k)", "JOIN u ON o.k BETWEEN u.k AND u.k + 5", "ASOF JOIN u ON o.t >= u.t",
        "LATEST JOIN s USING (k)", "ASOF JOIN s ON o.k = s.k AND o.t >= s.t", "JOIN s USING (k)",
        "LEFT JOIN s ON o.k = s.k AND date_diff_within(1s, o.t, s.t)"}) {
    const auto fill = [&](std::string_view limit) {
      auto rig = std::make_unique<Rig>(
          fmt::format(R"(SET memory_limit = '{}'; CREATE TABLE u (k BIGINT, t TIMESTAMP);
                         CREATE STREAM o (k BIGINT, t TIMESTAMP, WATERMARK FOR t AS t);
                         CREATE STREAM s (k BIGINT, t TIMESTAMP, WATERMARK FOR t AS t);
                         SELECT * FROM o {})",
                      limit, join),
          Rig::Setup{{{"u", rows}}});
      if (rig->engine().ports().size() > 1) {
        rig->send(1, rows);
      }
      return rig;
    };
    EXPECT_THAT([&] { fill("300KB"); }, ThrowsMessage<Error>(HasSubstr("memory_limit"))) << join;
    const std::unique_ptr<Rig> rig = fill("10MB");
    EXPECT_GE(rig->budget->used(State), rig->engine().metrics().joins[0].bytes) << join;
    rig->session.reset();
    EXPECT_EQ(rig->budget->used(State) + rig->budget->used(Work), rig->bytes_of_query) << join;
  }
}

}  // namespace
}  // namespace tenon::runtime
