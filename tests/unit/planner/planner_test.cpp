#include "planner/planner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "binder/expr_facts.h"
#include "planner/lookup.h"
#include "planner/probe_order.h"
#include "tests/unit/planner/plans.h"

namespace tenon::plan {
namespace {

using testing::ElementsAre;

/// Each step as a filter's SQL or a join's alias.
std::vector<std::string> steps_of(const Plan& plan, const Pipeline& pipeline) {
  std::vector<std::string> steps;
  for (const Step& step : pipeline.steps) {
    if (const auto* probe = std::get_if<Probe>(&step)) {
      steps.push_back(plan.sides[plan.joins[probe->join].side].alias);
    } else if (const auto* filter = std::get_if<Filter>(&step)) {
      steps.push_back(to_sql(*filter->conjunct.expr));
    }
  }
  return steps;
}

TEST(Planner, SplitsAConditionFourWays) {
  const Plan plan = plan_of("SELECT a.x FROM a JOIN b ON a.k = b.k AND x > 1 AND j > 2 AND x < y");
  const Join& join = plan.joins.at(0);
  EXPECT_THAT(steps_of(plan, driving_route(plan)), ElementsAre("a.x > 1", "b"));
  EXPECT_THAT(steps_of(plan, pipeline_of(plan, 0)), ElementsAre("b.j > 2"));
  EXPECT_EQ(to_sql(*join.keys.at(0).build), "b.k");
  EXPECT_EQ(to_sql(*join.residuals.at(0).expr), "a.x < b.y");
}

TEST(Planner, StoresOnlyWhatLaterStepsRead) {
  const Plan plan = plan_of("SELECT y FROM a JOIN b ON a.k = b.k AND j > 2");
  ASSERT_EQ(plan.sides.at(0).stored.size(), 1U);
  EXPECT_EQ(plan.sides[0].stored[0].label, "b.y");
  EXPECT_THAT(source_of(plan, 0).wanted, ElementsAre(true, true, true, false));
}

TEST(Planner, GuardsRunBeforeWhatCanTrap) {
  const Plan plan = plan_of("SELECT x FROM a WHERE CAST(raw AS INT) > 0 AND x > 1");
  EXPECT_THAT(steps_of(plan, driving_route(plan)),
              ElementsAre("a.x > 1", "CAST(a.raw AS INTEGER) > 0"));
}

TEST(Planner, OnlyAWhereThatRejectsNullMakesLeftInner) {
  const std::string join = "SELECT x FROM a LEFT JOIN b USING (k) WHERE ";
  EXPECT_EQ(plan_of(join + "y > 1 OR j IS NOT NULL").joins.at(0).kind, JoinKind::Inner);
  EXPECT_EQ(plan_of(join + "y > 1 OR x > 1").joins.at(0).kind, JoinKind::Left);
}

TEST(Planner, AJoinWaitsForItsKey) {
  const Plan plan = plan_of("SELECT x FROM a, c, b WHERE a.k = b.k AND b.j = c.j");
  EXPECT_THAT(steps_of(plan, driving_route(plan)), ElementsAre("b", "c"));
}

std::vector<std::string> order_by_data(const std::string& select, bool first_is_single = true) {
  Plan plan = plan_of(select);
  order_probes(plan, driving_route(plan), {{first_is_single, 0.9}, {true, 0.1}});
  return steps_of(plan, driving_route(plan));
}

TEST(ProbeOrder, TheMostSelectiveJoinGoesFirstWhereNothingElseChanges) {
  const std::string joins = "SELECT x FROM a JOIN b USING (k) JOIN c ON c.j = ";
  EXPECT_THAT(order_by_data(joins + "x"), ElementsAre("c", "b"));
  EXPECT_THAT(order_by_data(joins + "x", false), ElementsAre("b", "c"));
  EXPECT_THAT(order_by_data(joins + "y"), ElementsAre("b", "c"));
  EXPECT_THAT(order_by_data(joins + "x + 1"), ElementsAre("b", "c"));
}

}  // namespace
}  // namespace tenon::plan
