// Each rule alone, on a plan that has only been lowered.

#include "planner/rules/rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "binder/expr_facts.h"
#include "planner/lookup.h"
#include "planner/lowering/lowering.h"
#include "tests/unit/planner/plans.h"

namespace tenon::plan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Plan after(std::initializer_list<decltype(Rule::apply)> rules, const std::string& select,
           const PlanOptions& options = {}) {
  const bound::Query query = query_of(select);
  Plan plan = lower(query, query.select, options);
  for (const auto rule : rules) {
    apply_rule({"under test", rule}, query, plan);
  }
  return plan;
}

TEST(Rules, FindRangesSeesARangeHoweverItIsSpelled) {
  const std::string join = "SELECT x FROM a JOIN c ON ";
  for (const std::string on :
       {"x BETWEEN lo AND hi", "lo <= x AND hi > x", "x >= lo AND (hi IS NULL OR x < hi)"}) {
    EXPECT_TRUE(after({find_ranges}, join + on).joins.at(0).range) << on;
  }
  EXPECT_FALSE(after({find_ranges}, join + "x >= lo").joins.at(0).range);
}

TEST(Rules, WarnOfKeyCastsSparesACastThatLosesNothing) {
  const std::string join = "SELECT x FROM a JOIN b ON a.k = ";
  EXPECT_THAT(after({warn_of_key_casts}, join + "b.unread").warnings,
              ElementsAre(HasSubstr("can fail")));
  EXPECT_THAT(after({warn_of_key_casts}, join + "b.k::BIGINT").warnings, IsEmpty());
}

TEST(Rules, CheckDrivingRelationRefusesRowsThatMayBeReplaced) {
  EXPECT_THAT([] { after({check_driving_relation}, "SELECT k FROM table(keyed)"); },
              ThrowsMessage<Error>(HasSubstr("a later row may replace")));
  EXPECT_NO_THROW(after({check_driving_relation}, "SELECT k FROM table(l)"));
}

TEST(Rules, TimeVersionsWaitsOnlyToLookBack) {
  const std::string join = "SELECT 1 FROM l ASOF JOIN r ON l.k = r.k AND l.ts ";
  const Plan back = after({time_versions}, join + ">= r.ts");
  EXPECT_TRUE(std::holds_alternative<Await>(driving_route(back).steps.front()));
  EXPECT_TRUE(back.sides.at(0).stream->pruned);
  EXPECT_FALSE(after({time_versions}, join + "<= r.ts").sides.at(0).stream->awaited);
}

TEST(Rules, WantPrimaryKeysReadsAKeyThatTheQueryDoesNot) {
  const std::string select = "SELECT 1 FROM l JOIN keyed USING (k)";
  EXPECT_THAT(source_of(after({}, select), 0).wanted, ElementsAre(false, true));
  EXPECT_THAT(source_of(after({want_primary_keys}, select), 0).wanted, ElementsAre(true, true));
}

TEST(Rules, PlanTwoWayLeavesOnlyGeneralParts) {
  const Plan plan = after({plan_two_way}, kTwoWayLeft);
  constexpr size_t kRight = 0;
  constexpr size_t kLeft = 1;
  EXPECT_EQ(source_of(plan, kLeft).kind, Source::Kind::Driving);
  EXPECT_EQ(plan.sides.at(kLeft).stream->reach, 4'999'999);
  EXPECT_EQ(plan.sides.at(kRight).stream->reach, 2'000'000);

  const Pipeline* arriving = find_route(plan, Source::Kind::Arriving, kRight);
  ASSERT_NE(arriving, nullptr);
  EXPECT_THAT(sides_probed_by(plan, *arriving), ElementsAre(kLeft));
  EXPECT_NE(find_route(plan, Source::Kind::Expired, kLeft), nullptr);
  EXPECT_EQ(plan.joins.at(0).kind, JoinKind::Inner);
  EXPECT_EQ(plan.joins.at(0).marks, Join::Marks::SourceRow);
  EXPECT_EQ(plan.joins.at(1).marks, Join::Marks::StoredRow);
}

TEST(Rules, PlanTwoWayMarksNothingForAnInnerJoin) {
  const Plan plan = after({plan_two_way}, "SELECT 1 FROM l JOIN r USING (k)");
  EXPECT_EQ(std::ranges::count_if(plan.pipelines, is_route), 2);
  EXPECT_EQ(plan.joins.at(0).marks, Join::Marks::Nothing);
}

TEST(Rules, ChooseIndexesKeepsOnlyKeysWhereNoRowIsLookedAt) {
  const std::string join = "SELECT x FROM a SEMI JOIN b ON a.k IS NOT DISTINCT FROM b.j";
  const Index index = after({choose_indexes}, join).sides.at(0).index;
  EXPECT_EQ(to_sql(*index.keys.at(0).value), "b.j");
  EXPECT_TRUE(index.keys[0].null_matches);
  EXPECT_TRUE(index.only_asked);
  EXPECT_FALSE(after({choose_indexes}, join + " AND x < y").sides.at(0).index.only_asked);
}

TEST(Rules, DeriveShapesReadsTheDeclarations) {
  const auto shape_of = [](const std::string& select) {
    return after({choose_indexes, derive_shapes}, select).shape;
  };
  EXPECT_EQ(shape_of("SELECT x FROM a LEFT JOIN c ON k = j"), Shape::Map);
  EXPECT_EQ(shape_of("SELECT x FROM a JOIN c ON k = j"), Shape::Filter);
  EXPECT_EQ(shape_of("SELECT x FROM a LEFT JOIN c ON k = lo"), Shape::Many);
}

TEST(Rules, AddKeyChecksIndexesATableThatNoJoinIndexesByItsKey) {
  const auto sides_of = [](const std::string& select) {
    return after({choose_indexes, derive_shapes, add_key_checks}, select).sides;
  };
  EXPECT_EQ(sides_of("SELECT x FROM a JOIN c ON k = j").size(), 1U);
  EXPECT_EQ(sides_of("SELECT x FROM a JOIN c ON k = lo").at(1).purpose, Side::Purpose::KeyCheck);
}

TEST(Rules, AddShadowsActsOnlyWhereMissesAreDiagnosed) {
  const std::string select = "SELECT x FROM a JOIN b ON a.k = b.k AND y > 1";
  const Plan plan = after({choose_indexes, add_shadows}, select, {.diagnose_misses = true});
  EXPECT_EQ(plan.joins.at(0).shadow, 1U);
  EXPECT_THAT(plan.joins[0].filter_texts, ElementsAre("b.y > 1"));
  EXPECT_EQ(after({choose_indexes, add_shadows}, select).sides.size(), 1U);
}

TEST(Rules, ARuleThatBreaksThePlanIsNamed) {
  const auto forget_sides = [](const bound::Query& /*query*/, Plan& plan) { plan.sides.clear(); };
  EXPECT_THAT([&] { after({forget_sides}, "SELECT x FROM a JOIN b USING (k)"); },
              ThrowsMessage<Error>(HasSubstr("after the rule under test: ")));
}

}  // namespace
}  // namespace tenon::plan
