#include "planner/verify.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "binder/typing.h"
#include "planner/lookup.h"
#include "tests/unit/planner/plans.h"

namespace tenon::plan {
namespace {

using testing::HasSubstr;

constexpr const char* kChain = "SELECT lo FROM a JOIN b USING (k) JOIN c USING (j)";

/// What `verify` says of a sound plan after `damage`.
std::string complaint(const std::string& select, const std::function<void(Plan&)>& damage) {
  Plan plan = plan_of(select);
  damage(plan);
  try {
    verify(plan);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::Internal);
    return error.message();
  }
  return "";
}

TEST(Verify, FindsAColumnThatIsNotThere) {
  const auto unread = HasSubstr("reads only columns that its tuple has");
  EXPECT_THAT(complaint(kChain, [](Plan& plan) { plan.sides[1].stored.clear(); }), unread);
  EXPECT_THAT(complaint(kChain, [](Plan& plan) { pipeline_of(plan, 0).source.wanted[0] = false; }),
              unread);
  EXPECT_THAT(
      complaint(kChain, [](Plan& plan) { std::ranges::reverse(driving_route(plan).steps); }),
      unread);
  EXPECT_THAT(complaint(kTwoWayLeft, [](Plan& plan) { plan.pipelines.back().definitions = {}; }),
              unread);
}

TEST(Verify, FindsASideThatIsNotBuiltOnce) {
  EXPECT_THAT(complaint(kChain, [](Plan& plan) { pipeline_of(plan, 1).sink = BuildSink{0}; }),
              HasSubstr("one pipeline builds each side"));
  EXPECT_THAT(complaint(kChain, [](Plan& plan) { plan.pipelines.pop_back(); }),
              HasSubstr("the driving rows have one route"));
}

TEST(Verify, FindsAProbeThatCannotRun) {
  const auto probing = [](size_t side, size_t join) {
    return [=](Plan& plan) { pipeline_of(plan, side).steps.emplace_back(Probe{join}); };
  };
  EXPECT_THAT(complaint(kChain, probing(0, 1)), HasSubstr("comes after those that it probes"));
  EXPECT_THAT(complaint(kChain, probing(0, 9)), HasSubstr("a join of the plan"));
  EXPECT_THAT(complaint(kTwoWayLeft, probing(1, 0)), HasSubstr("pass only filters"));
}

TEST(Verify, FindsKeysThatDisagree) {
  EXPECT_THAT(
      complaint(kChain, [](Plan& plan) { plan.joins[0].keys[0].probe = make_boolean(true); }),
      HasSubstr("values of one type"));
  EXPECT_THAT(complaint(kChain, [](Plan& plan) { plan.sides[0].index = plan.sides[1].index; }),
              HasSubstr("indexed by the keys of its join"));
}

TEST(Verify, FindsMissesThatWouldBeLostOrDoubled) {
  const auto marks = HasSubstr("leaves its misses to a route of expired rows");
  EXPECT_THAT(complaint(kTwoWayLeft, [](Plan& plan) { plan.pipelines.pop_back(); }), marks);
  EXPECT_THAT(complaint(kTwoWayLeft, [](Plan& plan) { plan.joins[0].kind = JoinKind::Left; }),
              marks);
  EXPECT_THAT(complaint(kTwoWayLeft, [](Plan& plan) { plan.sides[1].stream->reach.reset(); }),
              HasSubstr("has a reach"));
}

TEST(Verify, FindsRoutesThatGiveDifferentColumns) {
  const auto drop_column = [](Plan& plan) {
    std::get<OutputSink>(plan.pipelines.back().sink).columns.pop_back();
  };
  EXPECT_THAT(complaint(kTwoWayLeft, drop_column), HasSubstr("the same columns"));
}

}  // namespace
}  // namespace tenon::plan
