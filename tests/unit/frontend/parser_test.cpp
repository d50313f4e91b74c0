#include "frontend/parser.h"

#include <atomic>
#include <thread>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/limits.h"
#include "frontend/dump.h"

namespace tenon::frontend {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// `class: message`, or `accepted`.
std::string outcome(std::string_view sql) {
  try {
    parse_script(sql);
    return "accepted";
  } catch (const Error& error) {
    return std::string(name_of(error.kind())) + ": " + error.message();
  }
}

std::string underlined(std::string_view sql) {
  try {
    parse_script(sql);
    return "accepted";
  } catch (const Error& error) {
    return std::string(sql.substr(error.span()->begin, error.span()->end - error.span()->begin));
  }
}

std::string tree(const std::string& expression) {
  return dump_ast("SELECT " + expression);
}

std::string text_of(const std::string& literal) {
  return parse_script("SELECT " + literal).query->items[0].value->text;
}

std::string repeat(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) {
    result += text;
  }
  return result;
}

TEST(Parser, DumpsAScript) {
  EXPECT_EQ(dump_ast(R"(
    CREATE STREAM s (k INT PRIMARY KEY, p STRUCT(id TEXT[])) WITH (kafka.group.id = 'g');
    SELECT o.* EXCLUDE (k), -1 AS n FROM o LEFT LATEST JOIN s USING (k) LIMIT 2
    SETTINGS seek_to = latest)"),
            R"(CreateStream s
  Column k int
  Column p struct(id list(text))
  PrimaryKey (k)
  Option kafka.group.id
Set seek_to
  String "latest"
Select
  Star o
    Exclude k
  As n
    Number -1
  From
    Joins
      Relation o
      Join left latest
        Relation s
        Using (k)
  Limit
    Number 2
)");
}

TEST(Parser, OperatorsBindAsInDuckDb) {
  for (const auto& [bare, explicit_form] : std::vector<std::pair<std::string, std::string>>{
           {"a - b - c * d", "(a - b) - (c * d)"},
           {"a BETWEEN 1 AND 2 AND b", "(a BETWEEN 1 AND 2) AND b"},
           {"a OR NOT b AND c", "a OR ((NOT b) AND c)"},
           {"NOT a IS NULL", "NOT (a IS NULL)"},
           {"a = b IS NULL", "(a = b) IS NULL"},
           {"a IS NULL = b", "(a IS NULL) = b"},
           {"a = NOT b", "a = (NOT b)"},
           {"a = b LIKE c || d", "a = (b LIKE (c || d))"},
           {"a || b + c", "a || (b + c)"},
           {"-a ^ b ^ c", "((-a) ^ b) ^ c"},
           {"-a::INT", "-(a::INT)"},
           {"~a + b & c", "(~(a + b)) & c"},
           {"a LIKE b || c ESCAPE d", "a LIKE (b || c) ESCAPE d"},
           {"a IN (1, -2, 'x', NULL)", "a IN ((1), (-2), ('x'), (NULL))"},
           {"NOT a < b", "a >= b"}}) {
    EXPECT_EQ(tree(bare), tree(explicit_form)) << bare;
  }
}

TEST(Parser, ReadsLiterals) {
  EXPECT_EQ(text_of("'it''s'"), "it's");
  EXPECT_EQ(text_of("''''"), "'");
  EXPECT_EQ(text_of("'a'\n'b'"), "ab");
  EXPECT_EQ(text_of(R"(E'\x41\102\n\'''')"), "AB\n''");
  EXPECT_EQ(text_of("$$a$b$c$$"), "a$b$c");
  EXPECT_EQ(tree("DECIMAL(4, 1) '1.5'"), tree("'1.5'::DECIMAL(4, 1)"));
  EXPECT_EQ(text_of("$q$it's$q$"), "it's");
  EXPECT_EQ(text_of("'é\u00A0東'"), "é\u00A0東");
  EXPECT_EQ(text_of("1_000.5e-3"), "1000.5e-3");
  EXPECT_EQ(text_of("- /* a /* nested */ comment */ -(5)"), "5");
}

TEST(Parser, StreamingWordsAreNotReserved) {
  EXPECT_THAT(dump_ast("FROM a LATEST JOIN b ON x"), HasSubstr("Join inner latest"));
  EXPECT_THAT(dump_ast("FROM a LATEST LEFT JOIN b ON x"), HasSubstr("Join left latest"));
  EXPECT_THAT(dump_ast("FROM a JOIN b latest ON x"), HasSubstr("As latest"));
  EXPECT_THAT(dump_ast("FROM latest JOIN b ON x"), HasSubstr("Join inner\n"));
  EXPECT_THAT(dump_ast("FROM a settings"), HasSubstr("As settings"));
  EXPECT_EQ(outcome("CREATE TABLE stream (watermark INT, key INT, day INT); FROM stream"),
            "accepted");
}

TEST(Parser, PointsAtSyntaxErrors) {
  EXPECT_EQ(underlined("SELECT 'é', FROM a JOIN b WHERE x"), "WHERE");
  EXPECT_EQ(underlined("SELEC 1"), "SELEC");
  EXPECT_EQ(underlined("SELECT a < b < c"), "<");
  EXPECT_EQ(underlined("SELECT a ` b"), "`");
  for (const std::string_view sql :
       {"", "SELECT", "SELECT 'a", "SELECT \"\"", "SELECT 1 /* open", "SELECT (1", "SELECT 1)",
        "SELECT '\xFF'", "SELECT '\xED\xA0\x80'", "SELECT E'\\0'", "SELECT f(10s)",
        "SELECT * EXCLUDE (a, A) FROM t", "WITH a AS (FROM t), A AS (FROM t) FROM a"}) {
    EXPECT_THAT(outcome(sql), StartsWith("syntax: ")) << sql;
  }
  EXPECT_EQ(outcome(std::string("SELECT '\0'", 10)), "syntax: the SQL holds a NUL byte");
}

TEST(Parser, RefusesValidSqlByName) {
  for (const auto& [sql, name] : std::vector<std::pair<std::string, std::string>>{
           {"FROM t GROUP BY GROUPING SETS (a, b)", "GROUPING SETS"},
           {"SELECT *::TEXT FROM t", "inside an expression"},
           {"SELECT a COLLATE nocase", "COLLATE"},
           {"FROM t PIVOT (sum(a) FOR b IN (1))", "PIVOT"},
           {"FROM t USING SAMPLE 5", "SAMPLE"},
           {"update t SET a = 1", "UPDATE"},
           {"CREATE VIEW v AS SELECT 1", "CREATE VIEW"},
           {"CREATE TABLE t AS SELECT 1", "CREATE TABLE ... AS"},
           {"CREATE TABLE t (a, b) AS SELECT 1, 2", "CREATE TABLE ... AS"},
           {"INSERT INTO t (a) SELECT 1", "INSERT ... SELECT"},
           {"SELECT 1; SELECT 2", "after the SELECT"}}) {
    EXPECT_THAT(outcome(sql), testing::AllOf(StartsWith("unsupported: "), HasSubstr(name))) << sql;
  }
}

TEST(Parser, KeepsOptionValuesSecret) {
  for (const std::string options : {"p = 'hunter2'", "p = hunter2", "p hunter2", "p 'hunter2'",
                                    "p = 'a' hunter2", "p = 'a, hunter2", "p = \"hunter2\" x"}) {
    const std::string sql = "CREATE STREAM s (k INT) WITH (" + options + "); FROM s";
    EXPECT_THAT(outcome(sql) + hide_option_values(sql), Not(HasSubstr("hunter2"))) << sql;
  }
  EXPECT_EQ(hide_option_values("CREATE TABLE t WITH (a.b = 'x', 'c' = 1); SELECT 'y'"),
            "CREATE TABLE t WITH (a.b = ***, 'c' = *); SELECT 'y'");
}

TEST(Parser, LimitsEveryKindOfNesting) {
  const auto shapes = [](size_t n) {
    return std::vector<std::string>{
        "SELECT " + repeat("(", n) + "a" + repeat(")", n),
        "SELECT " + repeat("f(", n) + "a" + repeat(")", n),
        "SELECT " + repeat("CASE WHEN a THEN ", n) + "a" + repeat(" END", n),
        "SELECT " + repeat("NOT ", n) + "a",
        "SELECT a" + repeat(" + a", n),
        "SELECT a" + repeat("::INT", n),
        "SELECT a" + repeat(".b", n),
        "SELECT a::INT" + repeat("[]", n),
        "SELECT 1" + repeat("/* ", n) + repeat("*/ ", n),
        repeat("FROM (", n) + "FROM t" + repeat(")", n)};
  };
  for (const std::string& sql : shapes(limits::kNesting)) {
    EXPECT_EQ(outcome(sql), "accepted") << sql.substr(0, 40);
  }
  for (const std::string& sql : shapes(limits::kNesting + 1)) {
    EXPECT_THAT(outcome(sql), StartsWith("limit: ")) << sql.substr(0, 40);
  }
  EXPECT_THAT(outcome("FROM t" + repeat(" JOIN t", 10'000)), StartsWith("limit: "));
  EXPECT_THAT(outcome("SELECT 1" + std::string(limits::kSqlBytes, ' ')), StartsWith("limit: "));
}

TEST(Parser, FlatListsDoNotNest) {
  const ast::Script script =
      parse_script("SELECT a IN (0" + repeat(", 1", 5000) + ") FROM (VALUES (0)" +
                   repeat(", (1), (1 + 1)", 2500) + ") WHERE a" + repeat(" AND a", 5000));
  EXPECT_EQ(script.query->items[0].value->args.size(), 5002);
  EXPECT_EQ(script.query->where->args.size(), 5001);
  const auto& subquery = std::get<ast::QueryPtr>(script.query->from->node);
  EXPECT_EQ(std::get<ast::Values>(subquery->from->node).rows.size(), 5001);
}

TEST(Parser, WorksInAChildForkedWhileOthersParse) {
  const std::string sql = "SELECT a + 1 FROM t JOIN u USING (k)";
  const std::string expected = dump_ast(sql);
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 500; ++round) {
        wrong += dump_ast(sql) != expected;
      }
    });
  }
  for (int i = 0; i < 10; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(dump_ast(sql) == expected ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  threads.clear();
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace tenon::frontend
