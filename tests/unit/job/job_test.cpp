#include <atomic>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "job/explain.h"
#include "job/inputs/bound_job.h"
#include "job/replay.h"
#include "job/run.h"
#include "tests/unit/connectors/scratch_files.h"

namespace tenon::job {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

/// Keeps the warnings, and asks for a stop when it is told to.
struct Witness final : Supervisor {
  void warn(std::string_view message, std::string_view /*hint*/) override {
    warnings.emplace_back(message);
  }
  void before_output() override { is_stopping = is_stopping || stops_at_output; }
  bool wants_stop() const override { return is_stopping; }

  std::vector<std::string> warnings;
  bool stops_at_output = false;
  std::atomic<bool> is_stopping = false;
};

class Jobs : public test::ScratchFiles {
 protected:
  Jobs() {
    put("o.csv", "id,k\n1,7\n2,8\n");
    put("u.csv", "k,v\n7,a\n");
    spec_ = {.script = {.sql = "SET memory_limit = '1GiB'; CREATE STREAM o (id BIGINT, k BIGINT);"
                               "SELECT id, v FROM o LEFT JOIN u USING (k)"},
             .inputs = {{"o", path("o.csv"), true}, {"u", path("u.csv")}},
             .output = path("out.csv")};
  }

  JobSpec spec_;
  Witness witness_;
};

TEST_F(Jobs, WriteRowsRejectsMissesAndMetrics) {
  put("o.csv", "id,k\n1,7\nbad,7\n2,8\n");
  spec_.rejects = path("rejects");
  spec_.misses = path("misses");
  spec_.metrics = path("metrics");
  EXPECT_EQ(run(spec_, witness_), Outcome::Complete);
  EXPECT_EQ(contents("out.csv"), "id,v\n1,a\n2,\n");
  EXPECT_THAT(contents("rejects"), HasSubstr(R"("raw":"bad,7")"));
  EXPECT_THAT(contents("misses"), HasSubstr(R"("key":[8])"));
  EXPECT_THAT(contents("metrics"), HasSubstr("rows_out"));
  EXPECT_THAT(witness_.warnings, ElementsAre(HasSubstr("1 row rejected")));
}

TEST_F(Jobs, AStopLeavesNoOutputOfABoundedJob) {
  witness_.is_stopping = true;
  EXPECT_EQ(run(spec_, witness_), Outcome::Unfinished);
  EXPECT_THAT(names(), UnorderedElementsAre("o.csv", "u.csv"));
}

TEST_F(Jobs, AStoppedLiveJobGoesOnFromItsCheckpoint) {
  put("o.csv", "id,k\n1,7\n");
  spec_.follow = true;
  spec_.checkpoint = path("state");
  witness_.stops_at_output = true;
  EXPECT_EQ(run(spec_, witness_), Outcome::Complete);
  EXPECT_EQ(contents("out.csv"), "id,v\n1,a\n");

  put("o.csv", "id,k\n1,7\n3,7\n");
  spec_.follow = false;
  Witness second;
  EXPECT_EQ(run(spec_, second), Outcome::Complete);
  EXPECT_EQ(contents("out.csv"), "id,v\n1,a\n3,a\n");
}

TEST_F(Jobs, AStopEndsTheWaitForAReader) {
  ASSERT_EQ(mkfifo(spec_.output.c_str(), 0600), 0);
  witness_.is_stopping = true;
  spec_.follow = true;
  EXPECT_EQ(run(spec_, witness_), Outcome::Unfinished);
  EXPECT_THAT(witness_.warnings, ElementsAre(HasSubstr("nothing reads")));
}

TEST_F(Jobs, ARecordingReplaysTheSameRows) {
  spec_.record = path("events");
  run(spec_, witness_);
  std::string lines;
  replay({.script = spec_.script, .inputs = {spec_.inputs[1]}, .events = spec_.record}, witness_,
         [&](std::string_view text) { lines += text; });
  EXPECT_EQ(lines, "{\"row\":{\"id\":1,\"v\":\"a\"}}\n{\"row\":{\"id\":2,\"v\":null}}\n");
}

TEST_F(Jobs, AnAnalysisWritesNoOutput) {
  EXPECT_THAT(explain(spec_, {.analyze = true}, witness_), HasSubstr("2 rows in, 2 out"));
  EXPECT_THAT(names(), UnorderedElementsAre("o.csv", "u.csv"));
}

TEST_F(Jobs, TheEngineAndTheConnectorsShareOneBudget) {
  const BoundJob job(spec_, witness_);
  const std::shared_ptr<Budget> budget = job.engine_options().budget;
  ASSERT_NE(budget, nullptr);
  EXPECT_EQ(budget->limit(), uint64_t{1} << 30);
  EXPECT_EQ(job.inputs.host().budget, budget);
}

}  // namespace
}  // namespace tenon::job
