// One small check for each property of the IR on which speed rests.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "driver/query.h"

namespace tenon::driver {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kTables = R"(
  CREATE TABLE f (k BIGINT, x INTEGER);
  CREATE TABLE dense (k BIGINT, y INTEGER); INSERT INTO dense VALUES (1, 1), (2, 2);
  CREATE TABLE sparse (k BIGINT, y INTEGER); INSERT INTO sparse VALUES (1, 1), (1000000000000, 2);
  CREATE TABLE twice (k BIGINT, y INTEGER); INSERT INTO twice VALUES (1, 1), (1, 2);
)";

Session compiled(const std::string& select, const runtime::Options& options = {}) {
  return {Query(std::string(kTables) + select), nullptr, options};
}

/// The IR of one kernel, or nothing if there is none of that name.
std::string kernel(const std::string& select, const std::string& name) {
  const std::string module = compiled(select).llvm_text();
  const size_t begin = module.find("@" + name + "(");
  return begin == std::string::npos ? "" : module.substr(begin, module.find("\n}", begin) - begin);
}

TEST(GeneratedCode, DenseKeysAreNotHashed) {
  EXPECT_THAT(kernel("SELECT y FROM f JOIN dense d USING (k)", "find.d"),
              AllOf(HasSubstr("look_up_directly"), Not(HasSubstr("mul i128"))));
}

TEST(GeneratedCode, AHashProbeMatchesTheTagsOfAWholeFrame) {
  EXPECT_THAT(
      kernel("SELECT y FROM f JOIN sparse d USING (k)", "find.d"),
      AllOf(HasSubstr("mul i128"), HasSubstr("llvm.prefetch"), HasSubstr("find_candidates")));
}

TEST(GeneratedCode, OnlyRepeatedKeysNeedAWalk) {
  EXPECT_EQ(kernel("SELECT y FROM f JOIN sparse d USING (k)", "emit.d"), "");
  EXPECT_EQ(kernel("SELECT x FROM f SEMI JOIN twice d USING (k)", "emit.d"), "");
  EXPECT_THAT(kernel("SELECT y FROM f JOIN twice d USING (k)", "emit.d"),
              HasSubstr("store <8 x i32>"));
}

TEST(GeneratedCode, PlainColumnsNeedNoProjection) {
  EXPECT_EQ(kernel("SELECT x, y FROM f JOIN dense d USING (k)", "project.f"), "");
}

TEST(GeneratedCode, OnlyWhatCanOverflowIsTested) {
  EXPECT_THAT(kernel("SELECT k * 2 FROM f", "project.f"), HasSubstr("with.overflow"));
  EXPECT_THAT(kernel("SELECT x::BIGINT * 2 FROM f", "project.f"),
              AllOf(HasSubstr("store"), Not(HasSubstr("word_trap"))));
}

TEST(GeneratedCode, ACheapFilterBranchesOnlyToLoop) {
  const std::string filter = kernel("SELECT x FROM f WHERE x > 1 AND k < 9", "filter.f");
  size_t branches = 0;
  for (size_t place = filter.find("br i1"); place != std::string::npos;
       place = filter.find("br i1", place + 1)) {
    ++branches;
  }
  EXPECT_EQ(branches, 2U) << filter;
}

TEST(GeneratedCode, MissesAreDiagnosedOnlyWhenAskedFor) {
  const std::string select = "SELECT x FROM f JOIN dense d ON f.k = d.k AND y > 1";
  EXPECT_THAT(compiled(select).llvm_text(), Not(HasSubstr("find_filtered")));
  EXPECT_THAT(compiled(select, {.on_miss = [](const runtime::Miss&) {}}).llvm_text(),
              HasSubstr("find_filtered"));
}

TEST(GeneratedCode, TheBaselineProcessorGetsNoAvx) {
  const std::string code =
      compiled("SET cpu = 'x86-64'; SELECT y FROM f JOIN twice d ON f.k / 2 = d.k").assembly_text();
  EXPECT_THAT(code, AllOf(HasSubstr("paddd"), Not(HasSubstr("ymm")), Not(HasSubstr("mulx"))));
}

}  // namespace
}  // namespace tenon::driver
