#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/formats/json/row_decoder.h"
#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class TextValues : public TextInputs {
 protected:
  static std::string file_of(const Lines& values, char delimiter) {
    std::string bytes = fmt::format("n{}v\n", delimiter);
    for (const std::string& value : values) {
      bytes += fmt::format("x{}\"{}\"\n", delimiter, value);
    }
    return bytes;
  }

  /// The inferred type of a column, then its values.
  Lines column(const Lines& values, const Options& options = {}, char delimiter = ',') const {
    Lines lines = infer(file_of(values, delimiter), options);
    lines[0].erase(0, std::string("n VARCHAR, v ").size());
    for (std::string& line : lines) {
      line.erase(0, line.starts_with("x|") ? 2 : 0);
    }
    return lines;
  }

  Lines declared(const Type& type, const Lines& values, const Options& options = {}) const {
    return read(file_of(values, ','), {{"v", type}}, options);
  }
};

TEST_F(TextValues, InfersDuckDBsTypes) {
  EXPECT_THAT(column({"1", " -2 ", ""}), ElementsAre("BIGINT", "1", "-2", "NULL"));
  EXPECT_THAT(column({"1", "1e3", "nan", "-inf", ".5"}),
              ElementsAre("DOUBLE", "1.0", "1000.0", "nan", "-inf", "0.5"));
  EXPECT_THAT(column({"TRUE", "no", "t"}), ElementsAre("BOOLEAN", "true", "false", "true"));
  EXPECT_THAT(column({"2026-01-31", "2026-01-31T10:00"}),
              ElementsAre("TIMESTAMP", "2026-01-31 00:00:00", "2026-01-31 10:00:00"));
  EXPECT_THAT(column({"2026-01-31 10:00:00+05:30", "2026-01-31T10:00:00.25Z"}),
              ElementsAre("TIMESTAMP WITH TIME ZONE", "2026-01-31 04:30:00+00",
                          "2026-01-31 10:00:00.25+00"));
  EXPECT_THAT(column({"-9223372036854775808"}), ElementsAre("BIGINT", "-9223372036854775808"));
}

TEST_F(TextValues, InferenceKeepsCodesAsText) {
  for (const char* code : {"01001", "9223372036854775808", "+4930123", "555 123 456", "1.2.10",
                           "192.168.100.200", "0x1f", "1,2,3", "2026-02-30", "(12)"}) {
    EXPECT_THAT(column({code}), ElementsAre("VARCHAR", code));
    EXPECT_THAT(column({"1", code}), ElementsAre("VARCHAR", "1", code));
  }
}

TEST_F(TextValues, ADecimalMarkIsNeverGuessed) {
  const auto ambiguous = AllOf(HasSubstr("ambiguous"), HasSubstr("decimal = ','"));
  EXPECT_THAT(column({"1,234", "5"}), ElementsAre("DOUBLE", ambiguous, "5.0"));
  EXPECT_THAT(column({"1.234"}, {}, ';'), ElementsAre("DOUBLE", ambiguous));
  EXPECT_THAT(column({"1.234"}), ElementsAre("DOUBLE", "1.234"));
  EXPECT_THAT(column({"1,234", "1,234,567"}), ElementsAre("BIGINT", "1234", "1234567"));
  EXPECT_THAT(column({"1.234", "0,5"}, {}, ';'), ElementsAre("DOUBLE", "1234.0", "0.5"));
  EXPECT_THAT(column({"1.234", "1.234.567"}, {}, ';'), ElementsAre("BIGINT", "1234", "1234567"));
  EXPECT_THAT(column({"1,234"}, {{"decimal", ","}}), ElementsAre("DOUBLE", "1.234"));
  EXPECT_THAT(column({"1,234"}, {{"decimal", "."}}), ElementsAre("BIGINT", "1234"));
  EXPECT_THAT(column({"1,5", "2.5"}), ElementsAre("VARCHAR", "1,5", "2.5"));
  EXPECT_THAT(infer("a;b\n1.234;0,5\n"), ElementsAre("a BIGINT, b DOUBLE", "1234|0.5"));
}

TEST_F(TextValues, DeclaredNumbers) {
  const auto refused = HasSubstr("is not a valid");
  EXPECT_THAT(
      declared(TypeId::Integer, {"007", "+1", "1,234", "12.0", "1e3", "(5)", "5-", "\u22125", "1.5",
                                 "15e-1", "2147483648"}),
      ElementsAre("7", "1", "1234", "12", "1000", "-5", "-5", "-5", refused, refused, refused));
  EXPECT_THAT(declared(Type::decimal(6, 2), {"1'234,5", "0,125", "10000"}),
              ElementsAre("1234.50", "0.13", refused));
  EXPECT_THAT(declared(TypeId::Boolean, {"Y", "0", "off", "2"}),
              ElementsAre("true", "false", "false", refused));
}

TEST_F(TextValues, SpellingsOfDates) {
  for (const char* date :
       {"2026-01-31", "2026/1/31", "31/01/2026", "1/31/2026", "31.01.2026", "31-Jan-2026",
        "31 January 2026", "Jan 31, 2026", "31-JAN-26", "Sat, 31 Jan 2026", "1/31/26"}) {
    EXPECT_THAT(column({date}), ElementsAre("DATE", "2026-01-31")) << date;
  }
  EXPECT_THAT(column({"1/31/2026 3:04 PM", "2/1/2026 12:00:01 am"}),
              ElementsAre("TIMESTAMP", "2026-01-31 15:04:00", "2026-02-01 00:00:01"));
  EXPECT_THAT(declared(TypeId::Date, {"20260131"}), ElementsAre("2026-01-31"));
  EXPECT_THAT(declared(TypeId::Timestamp, {"2026-01-31T01:00:00+0100"}),
              ElementsAre("2026-01-31 00:00:00"));
}

TEST_F(TextValues, DayAndMonthAreNeverGuessed) {
  const auto ambiguous = AllOf(HasSubstr("ambiguous"), HasSubstr("date_format = '%d/%m/%Y'"));
  EXPECT_THAT(column({"01/02/2026", "03/03/2026"}), ElementsAre("DATE", ambiguous, "2026-03-03"));
  EXPECT_THAT(declared(TypeId::Date, {"01/02/2026"}), ElementsAre(ambiguous));
  EXPECT_THAT(declared(TypeId::Date, {"01/02/03"}), ElementsAre(HasSubstr("ambiguous")));
  EXPECT_THAT(column({"01/02/2026", "13/02/2026"}),
              ElementsAre("DATE", "2026-02-01", "2026-02-13"));
  EXPECT_THAT(column({"01/02/2026 10:30"}, {{"date_format", "%m/%d/%Y"}}),
              ElementsAre("TIMESTAMP", "2026-01-02 10:30:00"));
  EXPECT_THAT(declared(TypeId::Date, {"13/02/2026"}, {{"date_format", "%m/%d/%Y"}}),
              ElementsAre(HasSubstr("does not fit")));
}

TEST_F(TextValues, ALateValueSettlesTheOrder) {
  Lines dates(80'000, "01/02/2026");
  dates.emplace_back("01/13/2026");
  EXPECT_EQ(declared(TypeId::Date, dates).front(), "2026-01-02");
}

TEST_F(TextValues, AValueAgainstTheSampleGivesTheDeclaration) {
  std::string bytes = "id,zip code\n";
  for (int i = 0; i < 100'000; ++i) {
    bytes += "1234567,1234567\n";
  }
  put("t.csv", bytes + "1.5,1\n2,01001\n");
  const auto input = open("t.csv");
  const Schema columns = input->infer_columns(false);
  const Lines rows = drain_rows(*input->read({.columns = columns, .inferred = true}), columns);
  EXPECT_THAT(rows[100'000], AllOf(HasSubstr("line 100002: column \"id\": '1.5'"),
                                   HasSubstr("CREATE TABLE t (id DOUBLE, \"zip code\" BIGINT)")));
  EXPECT_THAT(rows[100'001], HasSubstr("(id BIGINT, \"zip code\" VARCHAR)"));
  EXPECT_EQ(text_of(input->infer_columns(true)), "id DOUBLE, zip code VARCHAR");
}

std::vector<std::pair<Type, Lines>> texts_of_every_type() {
  const Type pair = struct_type({{"a", TypeId::Varchar}, {"b", list_type(TypeId::Date)}});
  return {
      {TypeId::Boolean, {"true", "false"}},
      {TypeId::TinyInt, {"-128", "127"}},
      {TypeId::SmallInt, {"-32768"}},
      {TypeId::Integer, {"-2147483648"}},
      {TypeId::BigInt, {"-9223372036854775808", "9223372036854775807"}},
      {TypeId::UTinyInt, {"255"}},
      {TypeId::USmallInt, {"65535"}},
      {TypeId::UInteger, {"4294967295"}},
      {TypeId::UBigInt, {"18446744073709551615"}},
      {TypeId::Float, {"0.1", "3.4028235e+38", "nan", "-inf"}},
      {TypeId::Double, {"-0.0", "1.234", "5e-324", "1.7976931348623157e+308", "nan", "inf"}},
      {Type::decimal(4, 4), {"-.0001"}},
      {Type::decimal(18, 3), {"1.234", "-999999999999999.999"}},
      {Type::decimal(38, 10), {"1.5000000000", "9999999999999999999999999999.9999999999"}},
      {TypeId::Varchar, {"", " é ", "null", "1"}},
      {TypeId::Blob, {"", "a\\x00\\xFF"}},
      {TypeId::Uuid, {"ffffffff-0000-4000-8000-00000000000a"}},
      {TypeId::Date, {"0001-01-01", "0044-03-15 (BC)", "12345-01-01", "infinity", "-infinity"}},
      {TypeId::Timestamp, {"1969-12-31 23:59:59.999999", "0044-03-15 (BC) 01:02:03", "infinity"}},
      {TypeId::TimestampTz, {"2026-01-31 00:00:00.5+00", "-infinity"}},
      {TypeId::Interval, {"1 year 2 months 3 days 04:05:06.7", "-00:00:01"}},
      {pair, {"{'a': 'x, y\\'s', 'b': [2026-01-31, NULL]}", "{'a': NULL, 'b': []}"}},
      {map_type(TypeId::Varchar, TypeId::Double), {"{k=1.5, 'a=b'=NULL}", "{}"}},
  };
}

TEST_F(TextValues, DuckDBsTextOfEveryTypeComesBack) {
  for (const auto& [type, texts] : texts_of_every_type()) {
    SCOPED_TRACE(type.name());
    EXPECT_EQ(declared(type, texts), texts);
    const Schema columns = {{"v", type}};
    io::JsonRowDecoder decoder(columns);
    for (const std::string& text : texts) {
      EXPECT_EQ(decoder.append("{\"v\":" + json_quoted(text) + "}"), std::nullopt);
    }
    EXPECT_EQ(text_of(decoder.finish(), columns), texts);
  }
}

}  // namespace
}  // namespace tenon::test
