#include <fmt/format.h>

#include "common/nested_type.h"
#include "connectors/formats/json/row_decoder.h"
#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

class JsonForms : public TextInputs {
 protected:
  JsonForms() { file_name_ = "t.json"; }
};

const Schema kJsonColumns = {{"id", TypeId::BigInt}, {"name", TypeId::Varchar}};
const std::string kFirst = R"({"id":1,"name":"Zoë ]}"})";
const std::string kSecond = R"({"id":2,"name":"\"\\"})";
const Lines kJsonRows = {"1|Zoë ]}", "2|\"\\"};

TEST_F(JsonForms, EveryArrangementGivesTheSameRows) {
  const std::string spread = "{\n  \"id\" : 1 ,\n  \"name\": \"Zo\\u00eb ]}\"\n}";
  const Lines forms = {
      kFirst + "\n" + kSecond + "\n",     "\xef\xbb\xbf\r\n" + kFirst + " \r\n  \r\n" + kSecond,
      kFirst + "\r" + kSecond + "\r",     kFirst + kSecond,
      "[" + kFirst + "," + kSecond + "]", " [\n" + spread + ",\n" + kSecond + "\n]\n",
      spread + "\n" + kSecond + "\n",     gzip(kFirst + "\n" + kSecond + "\n"),
  };
  for (const char* name : {"t.json", "T.JSONL", "no-extension"}) {
    file_name_ = name;
    for (const std::string& bytes : forms) {
      SCOPED_TRACE(bytes);
      EXPECT_THAT(infer(bytes), ElementsAre(text_of(kJsonColumns), kJsonRows[0], kJsonRows[1]));
      EXPECT_EQ(read(bytes, kJsonColumns), kJsonRows);
    }
  }
}

TEST_F(JsonForms, KeysMayBeMissingExtraReorderedOrInAnotherCase) {
  EXPECT_THAT(read(R"({"NAME":"a","x":{"y":[1,{}]},"Id":"007"}
{}
{"\u0069d":3,"name":null}
{"id":"","name":{"k": [1, "b c"]}}
{"name":1.50})",
                   kJsonColumns),
              ElementsAre("7|a", "NULL|NULL", "3|NULL", R"(NULL|{"k":[1,"b c"]})", "NULL|1.50"));
}

TEST_F(JsonForms, InfersDuckDBsTypes) {
  EXPECT_THAT(
      infer(R"({"a":1,"b":true,"c":"2026-01-31","d":"2026-01-31T01:00:00+01:00","e":"01","f":null}
{"a":1.5,"g":"4ac7a9e9-607c-4c8a-84f3-843f0191e3fd","h":9223372036854775808,"f":1}
{"f":"x"})"),
      ElementsAre("a DOUBLE, b BOOLEAN, c DATE, d TIMESTAMP, e VARCHAR, f LOOSE_JSON, g UUID, "
                  "h LOOSE_JSON",
                  "1.0|true|2026-01-31|2026-01-31 00:00:00|01|NULL|NULL|NULL",
                  "1.5|NULL|NULL|NULL|NULL|1|4ac7a9e9-607c-4c8a-84f3-843f0191e3fd|"
                  "9223372036854775808",
                  "NULL|NULL|NULL|NULL|NULL|x|NULL|NULL"));
}

TEST_F(JsonForms, NestedValues) {
  EXPECT_THAT(infer(R"({"p":{"who":{"id":1},"tags":["a"]}}
{"p":{"tags":[],"who":{"nick":"n","id":2}}})"),
              ElementsAre("p STRUCT(who STRUCT(id BIGINT, nick VARCHAR), tags VARCHAR[])",
                          "{'who': {'id': 1, 'nick': NULL}, 'tags': [a]}",
                          "{'who': {'id': 2, 'nick': n}, 'tags': []}"));
  EXPECT_THAT(read("{\"m\":{\"1\":[2]}}\n{\"m\":{\"1\":[\"x\"]}}\n{\"m\":3}",
                   {{"m", map_type(TypeId::Integer, list_type(TypeId::Integer))}}),
              ElementsAre("{1=[2]}", "line 2: column \"m\": 'x' is not a valid INTEGER",
                          HasSubstr("line 3: column \"m\": '3'")));
}

TEST_F(JsonForms, ABadLineHarmsNoOther) {
  const Lines bad_lines = {
      R"({"id":1,)",
      R"({"id":1,"name":"a})",
      R"({"id":1}})",
      R"({"id":1}{"id":2})",
      R"({"id" 1})",
      R"({"id":})",
      R"({"x":{"y":"z":1},"id":1})",
      R"({"x":["y":[1],"z":"q"},"w":{"k":1}})",
      R"({"x":{"y":1})",
      R"({"x":tru,"id":1})",
      R"({"x":[1,,2],"id":1})",
      R"({"id":1,"id":2})",
      R"({"Id":1,"ID":2})",
      R"({"id":1.5})",
      R"({"id":[1]})",
      R"({"name":"\ud800"})",
      "{\"name\":\"\xe9\"}",
      "17",
      "{\"x\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}",
  };
  for (const std::string& bad : bad_lines) {
    SCOPED_TRACE(bad.substr(0, 40));
    EXPECT_THAT(read(fmt::format("{}\n{}\n{}\n", kFirst, bad, kSecond), kJsonColumns),
                ElementsAre(kJsonRows[0], HasSubstr("line 2: "), kJsonRows[1]));
    EXPECT_THAT(read(fmt::format("{}\n{}\n", bad, kSecond), kJsonColumns),
                ElementsAre(HasSubstr("line 1: "), kJsonRows[1]));
  }
}

TEST_F(JsonForms, Arrays) {
  EXPECT_THAT(read("[]", kJsonColumns), ElementsAre());
  EXPECT_THAT(
      read("[" + kFirst + ",\n7,\n\"a,b\",\n" + kSecond + "]", kJsonColumns),
      ElementsAre(kJsonRows[0], HasSubstr("line 2: '7'"), HasSubstr("line 3"), kJsonRows[1]));
  EXPECT_THAT(read("[" + kFirst + ",{\"id\":", kJsonColumns),
              ElementsAre(kJsonRows[0], HasSubstr("line")));
  EXPECT_THAT(error_of([&] { read("[" + kFirst + ",", kJsonColumns); }),
              AllOf(HasSubstr("error[input]"), HasSubstr("never closed")));
  EXPECT_THAT(error_of([&] { read(zstd("[{" + std::string(65 << 20, ' ')), kJsonColumns); }),
              HasSubstr("error[limit]"));
}

TEST(JsonRowDecoderTest, ARefusedObjectAddsNothing) {
  const Schema columns = {{"a", TypeId::Varchar}, {"b", TypeId::Double}, {"c", TypeId::Date}};
  io::JsonRowDecoder decoder(columns, {true, true, false});
  EXPECT_EQ(decoder.append(R"({"b":NaN,"c":"not wanted"})"), std::nullopt);
  EXPECT_THAT(decoder.append(R"({"a":"lost","b":"x"})"),
              Optional(std::string("column \"b\": 'x' is not a valid DOUBLE")));
  EXPECT_EQ(decoder.append(R"( {"a":"kept","b":-Infinity} )"), std::nullopt);
  EXPECT_THAT(text_of(decoder.finish(), columns), ElementsAre("NULL|nan", "kept|-inf"));
  EXPECT_EQ(decoder.append(R"({"b":12345678901234567890123})"), std::nullopt);
  EXPECT_THAT(text_of(decoder.finish(), columns), ElementsAre("NULL|1.2345678901234568e+22"));
}

}  // namespace
}  // namespace tenon::test
