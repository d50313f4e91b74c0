// A process under systemd's MemoryDenyWriteExecute.

#include <cstdio>

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "driver/query.h"

namespace tenon::driver {
namespace {

// PR_SET_MDWE and PR_GET_MDWE of Linux 6.3, which older headers lack.
constexpr int kSetDenial = 65;
constexpr int kGetDenial = 66;

[[noreturn]] void compile_under_denial() {
  prctl(kSetDenial, 1UL, 0UL, 0UL, 0UL);
  try {
    const Session session(Query("CREATE TABLE t (k INT); SELECT k + 1 FROM t"), nullptr);
  } catch (const Error& error) {
    std::fputs(error.render().c_str(), stderr);
  }
  _exit(0);
}

TEST(DeniedExecutionDeathTest, TheErrorNamesTheCause) {
  if (prctl(kGetDenial, 0UL, 0UL, 0UL, 0UL) < 0) {
    GTEST_SKIP() << "this kernel cannot deny it";
  }
  EXPECT_EXIT(compile_under_denial(), testing::ExitedWithCode(0),
              "error.unsupported.: this process may not make memory executable");
}

}  // namespace
}  // namespace tenon::driver
