// Machine code outlives the tables for which it was made.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "driver/query.h"

namespace tenon::driver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr size_t kTableA = 1;

/// A script in which the table `a` has these rows.
Query script(const std::string& rows_of_a, const std::string& select) {
  return Query(R"(
    CREATE TABLE f (k BIGINT); INSERT INTO f VALUES (1), (2), (3);
    CREATE TABLE a (k BIGINT, y BIGINT);
    CREATE TABLE b (k BIGINT, z BIGINT); INSERT INTO b VALUES (1, 1), (2, 2), (3, 3), (4, -4);
    INSERT INTO a VALUES )" +
               rows_of_a + ";" + select);
}

/// Gives `a` these rows, and returns how many compilations that took.
size_t replace_a(Session& session, const std::string& rows) {
  const size_t before = session.compilations();
  const Query other = script(rows, "SELECT 1");
  session.replace_table(kTableA, [&](size_t relation, const TableColumns& /*columns*/) {
    return other.script_rows(relation);
  });
  return session.compilations() - before;
}

/// The first column of the output for the rows of `f`.
std::vector<int64_t> answer(const Session& session) {
  const auto source = session.query().script_rows(0);
  std::vector<int64_t> values;
  while (auto event = source->poll()) {
    if (event->kind != runtime::EventKind::Rows) {
      continue;
    }
    runtime::Run run = session.engine().offer(0, std::move(*event));
    while (const auto batch = run.next()) {
      for (size_t row = 0; row < batch->rows; ++row) {
        values.push_back(batch->columns[0].datum_at(row)->as<int64_t>());
      }
    }
  }
  return values;
}

TEST(CodeReuse, NewRowsInTheSameLayoutNeedNoCompiling) {
  Session session(script("(1, 10), (2, 20)", "SELECT y + 1 FROM f JOIN a USING (k)"), nullptr);
  EXPECT_EQ(replace_a(session, "(2, 50), (3, 60), (9, 70)"), 0U);
  EXPECT_THAT(answer(session), ElementsAre(51, 61));
}

TEST(CodeReuse, AnotherLayoutNeedsOnlyNewProbes) {
  Session session(script("(1, 10)", "SELECT y FROM f JOIN a USING (k)"), nullptr);
  EXPECT_EQ(replace_a(session, "(1, 10), (1, 11)"), 1U);
  EXPECT_THAT(answer(session), ElementsAre(10, 11));
  EXPECT_EQ(replace_a(session, "(2, 20), (2, 21), (1000000000000, 0)"), 1U);
  EXPECT_THAT(answer(session), ElementsAre(20, 21));
}

TEST(CodeReuse, AnotherProbeOrderNeedsNewProbes) {
  const std::string select =
      "SELECT y FROM f JOIN a USING (k) JOIN b USING (k) WHERE y > 0 AND z > 0";
  Session session(script("(1, 10), (2, 20)", select), nullptr);
  const std::string before = session.explain();
  EXPECT_THAT(before, HasSubstr("b, a  -- probe order"));
  EXPECT_EQ(replace_a(session, "(1, -10), (2, 20)"), 1U);
  EXPECT_THAT(session.explain(), HasSubstr("a, b  -- probe order"));
  EXPECT_THAT(answer(session), ElementsAre(20));
}

TEST(CodeReuse, ASideIsCompiledAgainOnlyIfWhatItProbesIsLaidOutAnew) {
  const std::string select =
      "SELECT y FROM f JOIN (SELECT b.k, y FROM b JOIN a USING (k)) s USING (k)";
  Session session(script("(1, 10)", select), nullptr);
  EXPECT_EQ(replace_a(session, "(2, 20)"), 0U);
  EXPECT_EQ(replace_a(session, "(3, 30), (1000000000000, 0)"), 1U);
  EXPECT_THAT(answer(session), ElementsAre(30));
}

TEST(CodeReuse, NoAddressIsInTheCode) {
  const Query query = script("(1, 10), (1, 11)", R"(
    SELECT upper(y::VARCHAR) || 'text', y * k FROM f JOIN a USING (k)
    WHERE y IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10))");
  const Session one(query, nullptr);
  const Session other(query, nullptr);
  EXPECT_THAT(one.llvm_text(), HasSubstr("@constants"));
  EXPECT_THAT(one.llvm_text(), Not(HasSubstr("inttoptr (i64")));
  EXPECT_EQ(one.assembly_text(), other.assembly_text());
}

}  // namespace
}  // namespace tenon::driver
