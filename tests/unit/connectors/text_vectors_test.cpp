// The quick ways of reading, held to the slow ones on every instruction set that this CPU has.

#include <random>

#include <fmt/format.h>
#include <hwy/targets.h>

#include "common/text/convert.h"
#include "connectors/formats/json/row_decoder.h"
#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

class TextVectors : public TextInputs, public testing::WithParamInterface<int64_t> {
 protected:
  TextVectors() { hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & GetParam()); }
  ~TextVectors() override { hwy::SetSupportedTargetsForTest(0); }

  std::string digits(size_t most) {
    std::string text;
    for (size_t size = 1 + (random_() % most); size > 0; --size) {
      text += static_cast<char>('0' + (random_() % 10));
    }
    return text;
  }

  /// Of at most `size` characters, and now and then spoilt.
  std::string number(size_t size, bool fraction) {
    std::string text = digits(size);
    if (fraction && text.size() > 2 && random_() % 4 > 0) {
      text[1 + (random_() % (text.size() - 2))] = '.';
    }
    if (random_() % 16 == 0) {
      text[random_() % text.size()] = "/:z"[random_() % 3];
    }
    if (text.size() > 1 && text[1] != '.' && random_() % 3 == 0) {
      text[0] = '-';
    }
    return text;
  }

  std::mt19937 random_{2};
};

// Highway numbers its targets from the best, so each of these takes in all lesser ones.
INSTANTIATE_TEST_SUITE_P(Levels, TextVectors, testing::Values(-1, -HWY_AVX2, -HWY_SSE2));

TEST_P(TextVectors, RandomFieldsSurviveAnyPlaceInABlockOrChunk) {
  std::string bytes = "a,b\n";
  Lines expected;
  const auto field = [&](std::string& line) {
    std::string value = "x";
    const bool quoted = random_() % 2 == 0;
    for (size_t size = random_() % 40; size > 0; --size) {
      value += "\"ab ,\n\r"[random_() % (quoted ? 7 : 4)];
    }
    line += value;
    bytes += quoted ? "\"" : "";
    for (const char c : value) {
      bytes.append(quoted && c == '"' ? 2 : 1, c);
    }
    bytes += quoted ? "\"" : "";
  };
  while (bytes.size() < 1'200'000) {
    std::string& line = expected.emplace_back();
    field(line);
    bytes += ',';
    line += '|';
    field(line);
    bytes += random_() % 2 == 0 ? "\n" : "\r\n";
  }
  EXPECT_TRUE(read(bytes, {{"a", TypeId::Varchar}, {"b", TypeId::Varchar}}) == expected);
}

TEST_P(TextVectors, NumbersAgreeWithTheCast) {
  for (const Type& type : {Type(TypeId::BigInt), Type(TypeId::USmallInt), Type(TypeId::Float),
                           Type(TypeId::Double), Type::decimal(9, 3), Type::decimal(30, 12)}) {
    std::string bytes = "v\n";
    Lines texts;
    for (const size_t size : {8, 16, 21}) {
      for (int i = 0; i < 1024; ++i) {
        bytes += texts.emplace_back(number(size, !type.is_integer())) + "\n";
      }
    }
    const Lines rows = read(bytes, {{"v", type}});
    ASSERT_EQ(rows.size(), texts.size());
    Arena arena;
    for (size_t i = 0; i < texts.size(); ++i) {
      const auto cast = parse_value(type, texts[i], arena);
      ASSERT_EQ(rows[i].starts_with("line") ? "refused" : rows[i],
                cast ? format_value(type, *cast) : "refused")
          << texts[i] << " as " << type.name();
    }
  }
}

TEST_P(TextVectors, ObjectsThatAreAlikeReadAsEachWouldAlone) {
  const Schema columns = {{"i", TypeId::Integer},  {"a rather long key", TypeId::Double},
                          {"s", TypeId::Varchar},  {"d", TypeId::Date},
                          {"u", TypeId::Interval}, {"absent", TypeId::Boolean}};
  const Lines oddities = {"null",  "\"12\"", "\"\"", "\"a\\\"b\"", "\"é,}\"",    "\"\xe9\"", "[1]",
                          "1.5",   "1e2",    "true", "",           "2026-01-31", "1 ",       "1-",
                          "1.2.3", "\"\t\"", "1}",   "1,\"i\":2",  "\"a\"b"};
  const auto mostly = [&](const std::string& usual) {
    return random_() % 100 == 0 ? oddities[random_() % oddities.size()] : usual;
  };
  std::string bytes = "{}\n";
  Lines expected = {"NULL|NULL|NULL|NULL|NULL|NULL"};
  io::JsonRowDecoder alone(columns);
  while (expected.size() < 6000) {
    const std::string line =
        fmt::format(R"({{"i":{}, "a rather long key": {},"x":{},"s":{},"d":{},"u":{}}})",
                    mostly("1" + digits(8)), mostly("-0." + digits(12)), mostly("7"),
                    mostly('"' + digits(80) + '"'), mostly("\"2026-01-31\""), mostly("\"1 day\""));
    bytes += line + "\n";
    const auto fault = alone.append(line);
    expected.push_back(fault ? fmt::format("line {}: {}", expected.size() + 1, *fault)
                             : text_of(alone.finish(), columns).at(0));
  }
  file_name_ = "t.ndjson";
  const Lines rows = read(bytes, columns);
  ASSERT_EQ(rows.size(), expected.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(rows[i], expected[i]);
  }
}

}  // namespace
}  // namespace tenon::test
