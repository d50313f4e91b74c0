#include <thread>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/host.h"
#include "tests/small_stack.h"

namespace tenon::test {
namespace {

using testing::ElementsAre;

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back(work, i);
  }
}

TEST(Threads, EightCompileAndProbeAtOnce) {
  const Query shared = lookup_query();
  on_threads(8, [&](int thread) {
    for (int round = 0; round < 3; ++round) {
      const Query own = lookup_query("WHERE v + k > " + std::to_string(11 + thread));
      for (int i = 0; i < 50; ++i) {
        ASSERT_THAT(pull(probe(own, {1, 2})), ElementsAre(20));
        ASSERT_THAT(pull(probe(shared, {2, 1})), ElementsAre(20, 10));
      }
      EXPECT_THAT(shared.metrics(), testing::HasSubstr("rows_in"));
    }
  });
}

TEST(Threads, AReplacedTableIsNeverSeenHalfChanged) {
  const Query query = lookup_query();
  std::atomic<bool> replacing = true;
  Numbers keys(4000, 1);
  keys.back() = 2;
  on_threads(4, [&](int thread) {
    if (thread == 0) {
      for (int version = 2; version <= 8; ++version) {
        const std::string sql = "SELECT k::BIGINT AS k, (k * 10 * " + std::to_string(version) +
                                ")::BIGINT AS v FROM (VALUES (1), (2)) t(k)";
        query.replace_table("d", stream_of(sql).get());
      }
      replacing = false;
    }
    while (replacing) {
      const Numbers values = pull(probe(query, keys));
      ASSERT_EQ(values.size(), keys.size());
      ASSERT_EQ(values.front() * 2, values.back());
    }
  });
  EXPECT_THAT(pull(probe(query, {1, 2})), ElementsAre(80, 160));
}

TEST(Threads, PushesAndProbesInterleave) {
  const Query query =
      Script(
          "CREATE STREAM f (k BIGINT); CREATE STREAM s (k BIGINT, v BIGINT, PRIMARY KEY (k));"
          "SELECT v FROM f JOIN s USING (k)")
          .compile();
  const auto schema = query.input_schema("s");
  on_threads(4, [&](int key) {
    for (int64_t value = 0; value < 200; ++value) {
      query.push("s", *schema, batch_of({{key}, {value}}).get());
      ASSERT_THAT(pull(probe(query, {key})), ElementsAre(value));
    }
  });
}

/// The child's exit code: 0 for right rows, 1 for an error that blames the fork.
int use_in_child(const Query& query) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool right = false;
    const std::string failure = failure_of([&] {
      right =
          pull(probe(query, {1})) == Numbers{10} && pull(probe(lookup_query(), {2})) == Numbers{20};
    });
    _exit(right ? 0 : (failure.contains("forked") ? 1 : 2));
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(Fork, TheChildOfAnIdleProcessGetsRightRows) {
  EXPECT_EQ(use_in_child(lookup_query()), 0);
}

TEST(Fork, TheChildOfABusyProcessNeverHangs) {
  const Query query = lookup_query();
  const std::jthread compiling([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      lookup_query();
    }
  });
  const std::jthread probing([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pull(probe(query, {1, 2}));
    }
  });
  for (int i = 0; i < 20; ++i) {
    ASSERT_THAT(use_in_child(query), testing::AnyOf(0, 1));
  }
}

/// SQL that is `head`, then `open` and `close` many times around `core`, then `tail`.
struct Nesting {
  std::string head, open, core, close, tail;

  std::string at_depth(int depth) const {
    std::string left;
    std::string right;
    for (int i = 0; i < depth; ++i) {
      left += open;
      right += close;
    }
    return "CREATE STREAM f (k BIGINT);" + head + left + core + right + tail;
  }
};

/// Goes down from beyond the limit, and so meets the deepest that is accepted first.
void run_deepest(const Nesting& nesting) {
  for (int depth = 205; depth >= 20; --depth) {
    const std::string failure = failure_of([&] {
      const Query query = Script(nesting.at_depth(depth)).compile();
      EXPECT_THAT(pull(probe(query, {7})), ElementsAre(7));
      EXPECT_THAT(query.explain() + query.explain("json"), testing::HasSubstr("BIGINT"));
    });
    if (failure.empty()) {
      EXPECT_LT(depth, 205) << nesting.open;
      return;
    }
    ASSERT_THAT(failure, testing::StartsWith("limit: ")) << nesting.open;
  }
  ADD_FAILURE() << "no depth was accepted: " << nesting.open;
}

TEST(Stack, TheDeepestSqlCompilesOnASmallOne) {
  const Nesting nestings[] = {
      {"SELECT ", "(", "k", ")", " FROM f"},
      {"SELECT ", "(0 + ", "k", ")", " FROM f"},
      {"SELECT ", "abs(", "k", ")", " FROM f"},
      {"SELECT ", "coalesce(", "k", ", k)", " FROM f"},
      {"SELECT ", "CAST(", "k", " AS BIGINT)", " FROM f"},
      {"SELECT ", "CASE WHEN k > 0 THEN ", "k", " END", " FROM f"},
      {"SELECT k FROM f WHERE ", "(k > 0 AND (k < 0 OR ", "k = 7", "))", ""},
      {"", "SELECT k FROM (", "SELECT k FROM f", ")", ""},
      {"", "WITH c AS (", "SELECT k FROM f", ") SELECT k FROM c", ""},
      {"", "SELECT k FROM (", "SELECT k FROM f", ") GROUP BY k", ""},
      {"", "SELECT k FROM (", "SELECT k FROM f", ") ORDER BY k LIMIT 5", ""},
      {"", "SELECT max(k) OVER () AS k FROM (", "SELECT k FROM f", ")", ""},
      {"", "SELECT DISTINCT k FROM (", "SELECT k FROM f", ") QUALIFY rank() OVER () = 1 ORDER BY k",
       ""},
      {"SELECT ", "(SELECT ", "7::BIGINT", ")", " FROM f"},
      {"SELECT ", "(SELECT ", "k", ")", " FROM f"},
      {"SELECT k FROM f WHERE k IN ", "(SELECT max(7) WHERE 7 IN ", "(7)", ")", ""},
      {"", "(", "SELECT k FROM f", " UNION SELECT 7)", ""},
  };
  for (const Nesting& nesting : nestings) {
    on_small_stack([&] { run_deepest(nesting); });
  }
}

}  // namespace
}  // namespace tenon::test
