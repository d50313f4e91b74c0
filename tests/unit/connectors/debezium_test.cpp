#include "connectors/formats/debezium/debezium.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/nested_type.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/messages/formats.h"

namespace tenon::io {
namespace {

using runtime::EventKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Lines = std::vector<std::string>;

/// One line for each row or signal, which begins with the number of its message.
Lines decode(MessageDecoder& decoder, const Schema& columns, const std::vector<Message>& list) {
  Messages messages;
  for (const Message& message : list) {
    messages.add(message);
  }
  Lines lines;
  for (const auto& [event, origins] : decoder.decode(messages)) {
    if (event.kind != EventKind::Rows) {
      lines.push_back(fmt::format("{} {}", origins[0],
                                  event.kind == EventKind::Truncate ? "truncate" : event.fault));
    }
    for (size_t row = 0; row < event.batch.rows; ++row) {
      std::string line =
          fmt::format("{} {} ", origins[row], event.ops.empty() ? "+I" : name_of(event.ops[row]));
      JsonRows(columns).append(event.batch, row, line);
      if (!event.unchanged_columns.empty()) {
        line += fmt::format(" keeps {} of {}", event.unchanged_columns, event.batch.rows);
      }
      lines.push_back(line);
    }
  }
  return lines;
}

const Schema kUsers = {{"id", TypeId::Integer}, {"name", TypeId::Varchar}};

Lines changes(const std::vector<Message>& messages, std::vector<size_t> primary_key = {0},
              const debezium::Settings& settings = {}) {
  const ReadRequest request{.columns = kUsers, .primary_key = std::move(primary_key)};
  return decode(*debezium::make_decoder("users", request, settings), kUsers, messages);
}

/// The JSON of one converted value, or its fault. `field` is the inside of its schema, if any.
std::string converted(const Type& type, std::string_view value, std::string_view field = "",
                      Options options = {}) {
  std::string text = fmt::format(R"({{"op":"u","after":{{"k":1,"v":{}}}}})", value);
  if (!field.empty()) {
    text = fmt::format(
        R"({{"payload":{},"schema":{{"fields":[{{"field":"after","fields":[{{"field":"v",{}}}]}}]}}}})",
        text, field);
  }
  const ReadRequest request{.columns = {{"k", TypeId::Integer}, {"v", type}}, .primary_key = {0}};
  const auto decoder = debezium::make_decoder("t", request, debezium::take_settings("t", options));
  const std::string line = decode(*decoder, request.columns, {{.value = text}}).at(0);
  const std::string_view opening = R"(0 +U {"k":1,"v":)";
  return line.starts_with(opening) && line.ends_with('}')
             ? line.substr(opening.size(), line.size() - opening.size() - 1)
             : line;
}

std::string decimal_field(int scale) {
  return fmt::format(
      R"("type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{{"scale":"{}"}})",
      scale);
}

std::string time_field(std::string_view name) {
  return fmt::format(R"("type":"int64","name":"io.debezium.time.{}")", name);
}

TEST(Debezium, ReadsEveryOp) {
  EXPECT_THAT(
      changes({{.value = R"({"before":null,"after":{"id":1,"name":"a"},"op":"r"})"},
               {.value = R"({"schema":null,"payload":{"op":"c","after":{"NAME":"b","id":2}}})"},
               {.value = R"({"before":null,"after":{"id":1,"name":"c"},"op":"u"})"},
               {.value = R"({"before":{"id":1,"name":"c"},"after":{"id":1},"op":"u"})"},
               {.value = R"({"before":{"id":2,"name":""},"after":null,"op":"d"})"},
               {.value = R"({"source":{"op":"c"},"op":"t"})"}}),
      ElementsAre(R"(0 +I {"id":1,"name":"a"})", R"(1 +I {"id":2,"name":"b"})",
                  R"(2 +U {"id":1,"name":"c"})", R"(3 +U {"id":1,"name":null})",
                  R"(4 -D {"id":2,"name":null})", "5 truncate"));
}

TEST(Debezium, AChangedKeyRetractsTheOldOneWithTheNewRowOrNotAtAll) {
  EXPECT_THAT(
      changes({{.value = R"({"before":{"id":1},"after":{"id":2,"name":"a"},"op":"u"})"},
               {.value = R"({"before":{"id":2},"after":{"id":"x"},"op":"u"})"},
               {.value = R"({"after":{"id":3},"op":"c"})"}}),
      ElementsAre(R"(0 -U {"id":1,"name":null})", R"(0 +U {"id":2,"name":"a"})",
                  AllOf(StartsWith("1 "), HasSubstr("INTEGER")), R"(2 +I {"id":3,"name":null})"));
}

TEST(Debezium, KeysAreComparedAsValues) {
  EXPECT_THAT(changes({{.value = R"({"before":{"id":"1"},"after":{"id":1},"op":"u"})"}}),
              ElementsAre(R"(0 +U {"id":1,"name":null})"));
}

TEST(Debezium, ATombstoneDeletesOnlyIfItsDeleteWasNotSeen) {
  const std::string_view key = R"({"schema":{"fields":[]},"payload":{"id":1}})";
  EXPECT_THAT(changes({{.key = key, .value = R"({"before":null,"op":"d"})"},
                       {.key = R"({"id":2})", .partition = 1},
                       {.key = key},
                       {.value = "null"},
                       {.key = "3", .value = R"({"schema":null,"payload":null})"},
                       {.key = R"({"other":4})"}}),
              ElementsAre(R"(0 -D {"id":1,"name":null})", R"(1 -D {"id":2,"name":null})",
                          R"(4 -D {"id":3,"name":null})"));
}

TEST(Debezium, WithoutAPrimaryKeyAChangeNeedsTheOldRow) {
  EXPECT_THAT(
      changes({{.value = R"({"before":{"id":1,"name":"a"},"after":{"id":1},"op":"u"})"},
               {.value = R"({"before":null,"after":{"id":1},"op":"u"})"},
               {.value = R"({"after":{"name":"__debezium_unavailable_value"},"op":"c"})"}},
              {}, {.refuses_unavailable = true}),
      ElementsAre(R"(0 -U {"id":1,"name":"a"})", R"(0 +U {"id":1,"name":null})",
                  HasSubstr("declare the stream's PRIMARY KEY"), HasSubstr("REPLICA IDENTITY")));
}

TEST(Debezium, AnUnavailableValueIsLeftToTheStoredRow) {
  const Message plain{.value = R"({"after":{"id":2},"op":"c"})"};
  EXPECT_THAT(
      changes({plain,
               {.value = R"({"after":{"id":1,"name":"__debezium_unavailable_value"},"op":"u"})"},
               plain}),
      ElementsAre(StartsWith("0 +I"), R"(1 +U {"id":1,"name":null} keeps [1] of 1)",
                  StartsWith("2 +I")));
  const auto keeps = HasSubstr("keeps [1]");
  EXPECT_THAT(converted(TypeId::Blob, R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")"), keeps);
  EXPECT_THAT(converted(list_type(TypeId::Varchar), R"([ "__debezium_unavailable_value" ])"),
              keeps);
  EXPECT_THAT(converted(list_type(TypeId::Integer),
                        "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,"
                        "108,101,95,118,97,108,117,101]"),
              keeps);
}

TEST(Debezium, ReadsDecimals) {
  EXPECT_EQ(converted(Type::decimal(4, 4), R"("CSo=")"), "0.2346");
  EXPECT_EQ(converted(Type::decimal(9, 2), R"("9tY=")"), "-23.46");
  EXPECT_EQ(converted(Type::decimal(9, 2), R"("AA==")"), "0.00");
  EXPECT_EQ(converted(Type::decimal(9, 0), R"("\/w==")"), "-1");
  EXPECT_EQ(converted(Type::decimal(9, 0), R"("/wA=")"), "-256");
  EXPECT_EQ(converted(Type::decimal(38, 0), R"("SztMqFqGxHoJiiI//////w==")"), std::string(38, '9'));
  EXPECT_EQ(converted(Type::decimal(9, 4), R"("CSo=")", decimal_field(1)), "234.6000");
  EXPECT_EQ(converted(TypeId::BigInt, R"("CSo=")", decimal_field(-2)), "234600");
  EXPECT_EQ(converted(TypeId::Double, R"({"scale":3,"value":"CSo="})"), "2.346");
  EXPECT_EQ(converted(Type::decimal(9, 2), R"("12.50")"), "12.50");
  EXPECT_EQ(converted(Type::decimal(9, 2), "12.5"), "12.50");
  EXPECT_EQ(converted(list_type(Type::decimal(9, 2)), R"(["CSo=",null])"), "[23.46,null]");
  EXPECT_THAT(converted(Type::decimal(3, 1), R"("CSo=")"), HasSubstr("DECIMAL(3,1)"));
}

TEST(Debezium, NeverGuessesBetweenDigitsAndBase64) {
  const Type type = Type::decimal(9, 0);
  EXPECT_THAT(converted(type, R"("1234")"), HasSubstr("decimal_handling"));
  EXPECT_EQ(converted(type, R"("1234")", R"("type":"string")"), "1234");
  EXPECT_EQ(converted(type, R"("1234")", "", {{"decimal_handling", "string"}}), "1234");
  EXPECT_EQ(converted(type, R"("1234")", "", {{"decimal_handling", "precise"}}), "-2658824");
}

TEST(Debezium, ReadsTimesInTheUnitOfTheSchemaOrElseOfAnOption) {
  const Type type = TypeId::Timestamp;
  const Options millis = {{"timestamp_unit", "ms"}};
  EXPECT_EQ(converted(TypeId::Date, "19000"), R"("2022-01-08")");
  EXPECT_EQ(converted(TypeId::Date, "-1"), R"("1969-12-31")");
  EXPECT_EQ(converted(type, "1500", time_field("Timestamp")), R"("1970-01-01 00:00:01.5")");
  EXPECT_EQ(converted(type, "1500", time_field("MicroTimestamp"), millis),
            R"("1970-01-01 00:00:00.0015")");
  EXPECT_EQ(converted(type, "-1", time_field("NanoTimestamp")), R"("1969-12-31 23:59:59.999999")");
  EXPECT_EQ(converted(type, "1", time_field("Date")), R"("1970-01-02 00:00:00")");
  EXPECT_EQ(converted(type, "1500", "", millis), R"("1970-01-01 00:00:01.5")");
  EXPECT_EQ(converted(type, "60", "", {{"timestamp_unit", "ms"}, {"timestamp_unit.v", "s"}}),
            R"("1970-01-01 00:01:00")");
  EXPECT_EQ(converted(TypeId::TimestampTz, R"("2026-01-01T02:00:00+02:00")"),
            R"("2026-01-01 00:00:00+00")");
  EXPECT_EQ(converted(type, "9223372036825200000", "", millis), R"("infinity")");
  EXPECT_EQ(converted(TypeId::Interval, "90000000", time_field("MicroTime")), R"("00:01:30")");
  EXPECT_EQ(converted(TypeId::BigInt, "1500", time_field("Timestamp")), "1500");
  EXPECT_THAT(converted(type, "1500"), HasSubstr("timestamp_unit"));
  EXPECT_THAT(converted(type, "1500", R"("type":"int64")"), HasSubstr("timestamp_unit"));
  EXPECT_THAT(converted(type, "9000000000000000000", "", millis), HasSubstr("out of range"));
}

TEST(Debezium, CastsAValueWhoseOwnTypeIsNotTheDeclaredOne) {
  EXPECT_EQ(converted(TypeId::Varchar, "1", time_field("Date")), R"("1970-01-02")");
  EXPECT_EQ(converted(TypeId::Date, "86400001", time_field("Timestamp")), R"("1970-01-02")");
  EXPECT_EQ(converted(TypeId::Varchar, R"("9tY=")", decimal_field(2)), R"("-23.46")");
  EXPECT_EQ(converted(Type::decimal(9, 1), R"("CSo=")", decimal_field(2)), "23.5");
  EXPECT_EQ(converted(TypeId::Varchar, R"({"a": [1, "\n"]})"), R"("{\"a\":[1,\"\\n\"]}")");
  EXPECT_THAT(converted(TypeId::Uuid, "1", time_field("Date")),
              HasSubstr(R"(column "v": '1970-01-02' is not a valid UUID)"));
}

TEST(Debezium, ReadsBytes) {
  EXPECT_EQ(converted(TypeId::Blob, R"("AGE=")"), R"("\\x00a")");
  EXPECT_THAT(converted(TypeId::Blob, R"("A")"), HasSubstr("not base64"));
}

TEST(Debezium, AStringThatMayBeBase64IsNotTakenForText) {
  for (const char* written : {R"("3q2+")", R"("--__")", R"("beef")"}) {
    EXPECT_THAT(converted(TypeId::Blob, written, R"("type":"string")"),
                HasSubstr("binary_handling"));
  }
}

TEST(Debezium, ReadsYearsAndIsoPeriods) {
  EXPECT_EQ(converted(TypeId::Date, "2026", R"("type":"int32","name":"io.debezium.time.Year")"),
            R"("2026-01-01")");
  EXPECT_EQ(converted(TypeId::Interval, R"("P1Y2M3DT4H5M6.78S")"),
            R"("1 year 2 months 3 days 04:05:06.78")");
}

Lines as_json(const ReadRequest& request, const std::vector<Message>& messages) {
  const auto decoder =
      debezium::with_connect_rows(make_json_decoder("t", request, ""), "t", request);
  return decode(*decoder, request.columns, messages);
}

TEST(ConnectRows, AWrapperIsOpenedAlsoIfAColumnHasTheNameOfItsMember) {
  const ReadRequest request{.columns = {{"id", TypeId::Integer}, {"payload", TypeId::Varchar}}};
  EXPECT_THAT(
      as_json(request, {{.value = R"({"id":1,"payload":"a"})"},
                        {.value = R"({"schema":{"fields":[]},"payload":{"id":2,"payload":"b"}})"},
                        {.value = R"({"before":null,"after":{"id":3},"op":"c"})"}}),
      ElementsAre(R"(0 +I {"id":1,"payload":"a"})", R"(1 +I {"id":2,"payload":"b"})",
                  HasSubstr("debezium-json")));
}

TEST(ConnectRows, ADeletedRowLeavesASideAndStillDrives) {
  const Message deleted{.value = R"({"id":1,"name":"a","__deleted":"true"})"};
  EXPECT_THAT(as_json({.columns = kUsers, .primary_key = {0}, .role = Role::Build}, {deleted}),
              ElementsAre(R"(0 -D {"id":1,"name":null})"));
  EXPECT_THAT(as_json({.columns = kUsers, .role = Role::Driving}, {deleted}),
              ElementsAre(R"(0 +I {"id":1,"name":"a"})"));
}

TEST(Debezium, SaysWhatIsWrongWithOtherMessages) {
  EXPECT_THAT(changes({{.value = R"({"other":1})"},
                       {.value = R"({"op":"m"})"},
                       {.value = R"({"op":"c"})"},
                       {.value = R"({"op":"d"})"},
                       {.value = R"({"op":"c","after":[1]})"},
                       {.value = R"({"op":"c","after":{"id":1})"},
                       {.value = R"({"op":"t"} 1)"}}),
              ElementsAre(HasSubstr("no Debezium event"), HasSubstr("none of r, c, u, d and t"),
                          HasSubstr("no \"after\""), HasSubstr("neither in \"before\""),
                          HasSubstr("not a JSON object"), HasSubstr("not a JSON object"),
                          HasSubstr("not a JSON object")));
}

TEST(UpsertJson, TakesTheKeyFromWhereverItIs) {
  const auto decoder = make_upsert_decoder("users", {.columns = kUsers, .primary_key = {0}});
  EXPECT_THAT(decode(*decoder, kUsers,
                     {{.value = R"({"id":1,"name":"a"})"},
                      {.key = R"({"id":2})", .value = R"({"name":"b"})"},
                      {.key = "1"},
                      {.key = R"("2")"},
                      {},
                      {.key = R"({"other":1})"}}),
              ElementsAre(R"(0 +I {"id":1,"name":"a"})", R"(1 +I {"id":2,"name":"b"})",
                          R"(2 -D {"id":1,"name":null})", R"(3 -D {"id":2,"name":null})",
                          HasSubstr("has no key"), HasSubstr("does not hold the PRIMARY KEY")));
}

TEST(UpsertJson, SaysWhatIsWrongWithAMessage) {
  const auto decoder = make_upsert_decoder("users", {.columns = kUsers, .primary_key = {0}});
  EXPECT_THAT(
      decode(*decoder, kUsers,
             {{.value = R"({"id":1,"ID":2})"},
              {.value = R"({"id":1,"other":[nil]})"},
              {.value = R"({"id":1,"name":"\q"})"},
              {.key = "x", .value = R"({"name":"b"})"},
              {.key = R"("1","name":"b")"},
              {.key = "\xff"},
              {.value = R"({"other":{},"name":"\u00e9","id":"7"})"}}),
      ElementsAre(HasSubstr(R"(the key "id" is given twice)"), HasSubstr("'nil' is not a value"),
                  HasSubstr("a string holds a bad escape"), HasSubstr("'x' is not a valid INTEGER"),
                  HasSubstr("is not a JSON string"), HasSubstr("is not valid UTF-8"),
                  R"(6 +I {"id":7,"name":"é"})"));
}

TEST(JsonMessages, ABadMessageHarmsNoOther) {
  const auto decoder = make_json_decoder("users", {.columns = kUsers}, "op");
  EXPECT_THAT(
      decode(*decoder, kUsers,
             {{.value = ""},
              {.value = R"({"id":1,"name":"a"})"},
              {.value = R"({"id":2,"name":"b)"},
              {},
              {.value = "{\"id\":3,\n\"op\":\"-D\"}"}}),
      ElementsAre(StartsWith("0 "), R"(1 +I {"id":1,"name":"a"})", HasSubstr("not a JSON object"),
                  HasSubstr("upsert-json"), R"(4 -D {"id":3,"name":null})"));
}

TEST(JsonMessages, GoOnAfterMoreFaultsThanOneRunHolds) {
  std::vector<Message> messages(RunBounds({}, 1).faults * 5);
  messages.push_back({.value = R"({"id":1})"});
  const Lines lines =
      decode(*make_json_decoder("users", {.columns = kUsers}, ""), kUsers, messages);
  ASSERT_EQ(lines.size(), messages.size());
  EXPECT_EQ(lines.back(), fmt::format(R"({} +I {{"id":1,"name":null}})", messages.size() - 1));
}

}  // namespace
}  // namespace tenon::io
