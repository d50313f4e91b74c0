#include "tests/unit/binder/script_helpers.h"

namespace tenon::script_test {
namespace {

const std::string kTables = R"(
  CREATE TABLE t (a INT, b INT); CREATE TABLE u ("A" INT, c INT); CREATE TABLE v (a INT, c INT);
  CREATE TABLE n (p STRUCT(id INT, who STRUCT(id BIGINT)), s VARCHAR, d DATE);
  CREATE SCHEMA eu; CREATE TABLE eu.t (a INT);)";

/// Each output as `name=source`, where the source is the column that it reads, if it is one.
std::string outputs(const std::string& select) {
  std::string text;
  for (const auto& [name, value] : bind_script(kTables + select).select.outputs) {
    text += (text.empty() ? "" : " ") + name + (value->label.empty() ? "" : '=' + value->label);
  }
  return text;
}

std::string refusal(const std::string& select) {
  return outcome(kTables + select);
}

TEST(Using, MergesAtTheLeftPlaceInTheLeftSpelling) {
  EXPECT_EQ(outputs("FROM u JOIN t USING (a, a)"), "A=u.A c=u.c b=t.b");
  EXPECT_EQ(outputs("SELECT a, u.a FROM t LEFT JOIN u USING (a)"), "a=t.a A=u.A");
  EXPECT_EQ(outputs("FROM t JOIN (u JOIN v USING (a)) USING (a)"), "a=t.a b=t.b c=u.c c=v.c");
  EXPECT_EQ(outputs("FROM t NATURAL JOIN u NATURAL JOIN v"), "a=t.a b=t.b c=u.c");
}

TEST(Using, AMergedColumnBeatsOthersOfItsName) {
  EXPECT_EQ(outputs("SELECT a FROM t JOIN u USING (a), v"), "a=t.a");
  EXPECT_THAT(refusal("SELECT a FROM t JOIN u USING (a), v JOIN u x USING (a)"),
              fails("binder", "ambiguous"));
  EXPECT_THAT(refusal("FROM t JOIN u ON true JOIN v USING (a)"), fails("binder", "ambiguous"));
}

TEST(Using, NamesTheSideThatLacksTheColumn) {
  EXPECT_THAT(refusal("FROM t JOIN u USING (z)"), fails("binder", "left side"));
  EXPECT_THAT(refusal("FROM t JOIN u USING (b)"), fails("binder", "right side"));
}

TEST(Using, TheLastColumnOfAsofIsItsTime) {
  const bound::Query query = bind_script(kTables + "FROM u ASOF JOIN v USING (a, c)");
  const ExprPtr& on = std::get<bound::Join>(query.select.from->node).on;
  EXPECT_EQ(on->args.at(0)->op, CompareOp::Equal);
  EXPECT_EQ(on->args.at(1)->op, CompareOp::GreaterEqual);
}

TEST(Stars, ApplyTheirModifiersAsDuckDbDoes) {
  EXPECT_EQ(outputs("SELECT * EXCLUDE (a) RENAME (c AS z) FROM t, u"), "b=t.b z=u.c");
  EXPECT_EQ(outputs("SELECT * EXCLUDE (t.a) FROM t JOIN u USING (a)"), "b=t.b a=t.a c=u.c");
  EXPECT_EQ(outputs("SELECT * REPLACE (c AS a) FROM t, u"), "a=u.c b=t.b c=u.c");
  EXPECT_EQ(outputs("SELECT p.* EXCLUDE (who) FROM n"), "id");
  EXPECT_THAT(refusal("SELECT u.* EXCLUDE (b) FROM t, u"), fails("binder", "\"b\" of EXCLUDE"));
}

TEST(Scopes, TellTablesOfOneNameApart) {
  EXPECT_EQ(outputs("SELECT eu.t.a, b FROM t, eu.t"), "a=t.a b=t.b");
  EXPECT_THAT(refusal("SELECT t.a FROM t, eu.t"), fails("binder", "ambiguous"));
  EXPECT_THAT(refusal("FROM t, t"), fails("binder", "ambiguous"));
  EXPECT_THAT(refusal("SELECT t.a FROM t x"), fails("binder", "no table \"t\""));
  EXPECT_THAT(refusal("SELECT c FROM t SEMI JOIN u USING (a)"), fails("binder", "\"c\""));
}

TEST(Scopes, AnOnMayReadTheCommaListBeforeIt) {
  const bound::Query query = bind_script(kTables + "FROM t, u LEFT JOIN v ON b = v.c");
  const auto& top = std::get<bound::Join>(query.select.from->node);
  EXPECT_EQ(top.kind, bound::JoinKind::Left);
  EXPECT_EQ(std::get<bound::Join>(top.left->node).left->alias, "t");
}

TEST(Scopes, SelectAliasesComeAfterColumns) {
  EXPECT_EQ(outputs("SELECT a AS x, x, a AS b, b FROM t"), "x=t.a x=t.a b=t.a b=t.b");
  EXPECT_THAT(refusal("SELECT x, a AS x FROM t"), fails("binder", "before"));
}

TEST(Scopes, CtesSeeOnlyEarlierOnes) {
  EXPECT_EQ(outputs("WITH t(z) AS (FROM t) FROM t x(y), t"), "y=x.y b=x.b z=t.z b=t.b");
  EXPECT_EQ(outputs("WITH c AS (SELECT a, b AS a FROM t) FROM c x(z)"), "z=x.z a_1=x.a_1");
  EXPECT_THAT(refusal("WITH x AS (FROM y), y AS (FROM t) FROM x"), fails("binder", "\"y\""));
}

TEST(Scopes, ReachIntoStructs) {
  const bound::Query query = bind_script(kTables + "SELECT n.p.who.id, p['id'] FROM n");
  EXPECT_EQ(query.select.outputs[0].value->type.name(), "BIGINT");
  EXPECT_EQ(query.select.outputs[1].value->type.name(), "INTEGER");
  EXPECT_EQ(bind_script("CREATE TABLE t (p STRUCT(user INT)); FROM t")
                .relations[0]
                .columns[0]
                .type.name(),
            "STRUCT(\"user\" INTEGER)");
}

TEST(Scopes, ASubquerysNullKeepsNoType) {
  const bound::Query query = bind_script("SELECT coalesce(x, 'a'), x FROM (SELECT NULL AS x)");
  EXPECT_EQ(query.select.outputs[0].value->type.name(), "VARCHAR");
  EXPECT_EQ(query.select.outputs[1].value->type.name(), "INTEGER");
}

TEST(Scopes, SuggestTheNearestName) {
  const std::string table = "CREATE TABLE users (quota INT);";
  EXPECT_THAT(outcome(table + "SELECT qouta FROM users"), fails("binder", "mean \"quota\""));
  EXPECT_THAT(outcome(table + "FROM usres"), fails("binder", "mean \"users\""));
  EXPECT_THAT(outcome("SELECT 1::intger"), fails("binder", "mean \"integer\""));
}

// The names on the right were recorded from DuckDB 1.5.5.
TEST(ColumnNames, AreDuckDbs) {
  for (const auto& [expression, name] : std::vector<std::pair<std::string, std::string>>{
           {"NOT a IN (1, 02)", "(a NOT IN (1, 2))"},
           {"a NOT BETWEEN -(1) AND 1e3", "(NOT (a BETWEEN -1 AND 1000.0))"},
           {"a IS NOT TRUE", "(CAST(a AS BOOLEAN) IS DISTINCT FROM true)"},
           {"a::float8::dec(4,1)", "CAST(CAST(a AS \"DOUBLE\") AS DECIMAL(4, 1))"},
           {"INTERVAL 1 DAYS", "to_days(CAST(trunc(CAST(1 AS DOUBLE)) AS INTEGER))"},
           {"extract(YEARS FROM d)", "main.date_part('year', d)"},
           {"trim(BOTH 'x' FROM s)", "main.\"trim\"(s, 'x')"},
           {"s NOT ILIKE 'a' ESCAPE '!'", "main.not_ilike_escape(s, 'a', '!')"},
           {"if(a > 1, 1, 2)", "CASE  WHEN ((a > 1)) THEN (1) ELSE 2 END"},
           {"s.lower().upper()", "upper(s.lower())"}}) {
    const std::string select = "SELECT " + expression + " FROM t, n";
    EXPECT_EQ(bind_script(kTables + select).select.outputs[0].name, name);
  }
}

}  // namespace
}  // namespace tenon::script_test
