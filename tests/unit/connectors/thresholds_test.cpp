#include <array>

#include <fmt/format.h>

#include "tests/unit/connectors/every_format.h"

namespace tenon::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr std::array kTiny = {"1", "2", "3", "7"};

io::Host host_with(std::string_view thresholds) {
  return {.thresholds = Thresholds::parse(thresholds)};
}

using Sizes = EveryFormat;
INSTANTIATE_TEST_SUITE_P(, Sizes, every_format());

TEST_P(Sizes, ThresholdsAndThreadsChangeNoRow) {
  for (const char* thresholds : kTiny) {
    for (const size_t threads : {1, 2, 4}) {
      SCOPED_TRACE(fmt::format("thresholds {}, {} threads", thresholds, threads));
      const io::Host host = host_with(thresholds);
      write_rows(200, awkward_text, {.threads = threads, .host = host});
      EXPECT_EQ(count_rows(*source({.host = {.thresholds = {}}}), awkward_text), 200);
      write_rows(200, awkward_text, {.host = {.thresholds = {}}});
      EXPECT_EQ(count_rows(*source({.threads = threads, .host = host}), awkward_text), 200);
    }
  }
}

TEST_P(Sizes, ThreadsKeepTheOrderOfALongFile) {
  write_rows(100'000, awkward_text, {.threads = 4});
  EXPECT_EQ(count_rows(*source({.threads = 4}), awkward_text), 100'000);
}

TEST_P(Sizes, ThreadsEndWithASourceThatIsLeftEarly) {
  write_rows(1000, awkward_text);
  const auto rows = source({.threads = 4, .host = host_with("3")});
  rows->poll();
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(rows->poll().value().kind, runtime::EventKind::Rows);
  }
}

TEST_P(Sizes, SmallBatchesResumeAtEveryRow) {
  write_rows(40, awkward_text);
  const auto rows = source({.host = host_with("2")});
  size_t read = 0;
  while (const std::optional<runtime::Event> event = rows->poll()) {
    EXPECT_LE(event->batch.rows, 10);
    read += event->batch.rows;
    EXPECT_EQ(count_rows(*source({.position = rows->position()}), awkward_text, read), 40 - read);
  }
  EXPECT_EQ(read, 40);
}

class TextSizes : public TextInputs {
 protected:
  /// Expects the same lines under every threshold, and gives them.
  Lines read_alike(const std::string& bytes, const Schema& columns) const {
    put("t", bytes);
    const auto read_with = [&](io::Host host) {
      return drain_rows(
          *open("t")->read({.columns = columns, .threads = 2, .host = std::move(host)}), columns);
    };
    Lines usual = read_with({.thresholds = {}});
    for (const char* thresholds : kTiny) {
      EXPECT_EQ(read_with(host_with(thresholds)), usual) << thresholds;
    }
    return usual;
  }

  static std::string repeated(std::string_view text) {
    std::string all;
    for (int i = 0; i < 100; ++i) {
      all += text;
    }
    return all;
  }
};

TEST_F(TextSizes, ALateValueStillSettlesTheDecimalMark) {
  const std::string bytes = "k|v\n" + repeated("1|1.234\n") + "2|1,5\n";
  EXPECT_EQ(read_alike(bytes, {{"v", TypeId::Double}}).front(), "1234.0");
}

TEST_F(TextSizes, ThreadsAndSmallChunksKeepTheLinesOfBadRecords) {
  const Schema columns = {{"k", TypeId::BigInt}, {"v", TypeId::Varchar}};
  EXPECT_THAT(read_alike("Title\r\n\r\nk,v\r\n" + repeated("1,\"a\r\nb\"\r\nx,y\r\n"), columns),
              Contains(HasSubstr("line 303:")));
  EXPECT_THAT(read_alike("[" + repeated("{\"k\":1,\n\"v\":\"}\"},{\"k\":[]},\n") + "{}]", columns),
              Contains(HasSubstr("line 200:")));
}

}  // namespace
}  // namespace tenon::test
