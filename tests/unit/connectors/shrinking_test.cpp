#include <filesystem>

#include "tests/unit/connectors/every_format.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr size_t kRowCount = 40'000;

/// No compression makes it small enough to be read at once.
std::string noise(size_t row) {
  std::string text;
  for (uint64_t state = row; text.size() < 200;) {
    state = (state * 6'364'136'223'846'793'005) + 1'442'695'040'888'963'407;
    text += "x" + std::to_string(state);
  }
  return text;
}

class Shrinking : public EveryFormat {
 protected:
  Shrinking() { write_rows(kRowCount, noise, {.host = host_}); }

  std::unique_ptr<runtime::Source> begun() const {
    auto rows = source({.host = host_});
    rows->poll();
    EXPECT_GT(rows->poll().value().batch.rows, 0);
    return rows;
  }

  static std::string failure_of_rest(runtime::Source& rows) {
    return error_of([&] {
      while (rows.poll()) {
      }
    });
  }

  void cut_to(size_t size) const { std::filesystem::resize_file(path(GetParam()), size); }

  static auto says_shorter() {
    return AllOf(StartsWith("error[io]"), HasSubstr(GetParam() + " became shorter"));
  }

  io::Host host_{.thresholds = {.batch_rows = 1000, .row_group_rows = 1000}};
};

INSTANTIATE_TEST_SUITE_P(, Shrinking, every_format());

TEST_P(Shrinking, AFileThatIsCutWhileItIsReadIsAnError) {
  const std::string whole = contents(GetParam());
  for (const size_t size : {size_t{0}, whole.size() / 2, whole.size() - 8}) {
    put(GetParam(), whole);
    const auto rows = begun();
    cut_to(size);
    EXPECT_THAT(failure_of_rest(*rows), says_shorter()) << size;
  }
}

TEST_P(Shrinking, SoIsOneThatIsCutAfterItsColumnsWereInferred) {
  const auto input = open(GetParam());
  input->infer_columns(false);
  cut_to(contents(GetParam()).size() - 8);
  EXPECT_THAT(error_of([&] { input->read({.columns = columns_}); }), says_shorter());
}

TEST_P(Shrinking, SoIsOneThatIsCutAndWrittenAgain) {
  const auto rows = begun();
  write_rows(2 * kRowCount, [](size_t row) { return noise(row + 1); },
             {.atomic = false, .host = host_});
  EXPECT_THAT(failure_of_rest(*rows), HasSubstr(GetParam()));
}

TEST_P(Shrinking, OneThatIsReplacedByNameIsReadAsItWas) {
  const auto rows = source({.host = host_});
  rows->poll();
  const size_t first = rows->poll().value().batch.rows;
  write_rows(1, noise);
  EXPECT_EQ(count_rows(*rows, noise, first), kRowCount - first);
}

}  // namespace
}  // namespace tenon::test
