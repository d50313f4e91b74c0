// The expected values are DuckDB 1.5.5's.

#include <gtest/gtest.h>

#include "common/text/base64.h"
#include "common/text/calendar.h"
#include "tests/unit/common/edge_values.h"

namespace tenon {
namespace {

using Pairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void expect_readings(const Type& type, Pairs pairs) {
  for (const auto& [text, expected] : pairs) {
    Arena arena;
    const std::optional<Datum> value = parse_value(type, text, arena);
    EXPECT_EQ(value ? format_value(type, *value) : "fails", expected) << type.name() << " " << text;
  }
}

TEST(Text, Integers) {
  expect_readings(TypeId::Integer, {{" 42 ", "42"},
                                    {"+7", "7"},
                                    {"-2.5", "-3"},
                                    {"149e-2", "1"},
                                    {"1_000", "1000"},
                                    {"0x1_F", "31"},
                                    {"0b11", "3"},
                                    {"0e400", "0"},
                                    {"-2147483648", "-2147483648"},
                                    {"2147483648", "fails"},
                                    {"2147483647.5", "fails"},
                                    {"", "fails"},
                                    {"-", "fails"},
                                    {".", "fails"},
                                    {"1e", "fails"},
                                    {"1_", "fails"},
                                    {"0x", "fails"},
                                    {"1 2", "fails"}});
  expect_readings(TypeId::UBigInt, {{"18446744073709551615", "18446744073709551615"},
                                    {"18446744073709551616", "fails"},
                                    {"-0", "0"},
                                    {"-0.1", "fails"}});
}

TEST(Text, Decimals) {
  expect_readings(Type::decimal(4, 1), {{"999.94", "999.9"},
                                        {"999.95", "fails"},
                                        {"-1.25", "-1.3"},
                                        {"5e-2", "0.1"},
                                        {"00001", "1.0"},
                                        {"1e-50", "0.0"}});
  expect_readings(Type::decimal(2, 2), {{"-0.5", "-.50"}, {"0", ".00"}});
  expect_readings(Type::decimal(38, 20), {{"1e-20", "0.00000000000000000001"},
                                          {"1e17", "100000000000000000.00000000000000000000"}});
}

TEST(Text, Floats) {
  expect_readings(TypeId::Double, {{"1e15", "1000000000000000.0"},
                                   {"1e16", "1e+16"},
                                   {".0001", "0.0001"},
                                   {"1e-5", "1e-05"},
                                   {"-0", "-0.0"},
                                   {"1e999", "inf"},
                                   {" +1_0.5 ", "10.5"},
                                   {"-nan", "-nan"},
                                   {"1e", "fails"}});
  expect_readings(TypeId::Float, {{"0.1", "0.1"},
                                  {"1234.03125", "1234.03125"},
                                  {"-1.5e10", "-15000000512.0"},
                                  {"2147483647", "2147483600.0"},
                                  {"123456789012345678", "1.2345679e+17"}});
}

TEST(Text, Booleans) {
  expect_readings(TypeId::Boolean, {{"YES", "true"},
                                    {"f", "false"},
                                    {"1", "true"},
                                    {"10", "fails"},
                                    {"on", "fails"},
                                    {" true", "fails"}});
}

TEST(Text, Dates) {
  expect_readings(TypeId::Date, {{"2024/1/5", "2024-01-05"},
                                 {"2024-01-05 and more", "2024-01-05"},
                                 {"2023-02-29", "fails"},
                                 {"2024-01-051", "fails"},
                                 {"-0001-01-01", "0002-01-01 (BC)"},
                                 {"-inf", "-infinity"},
                                 {"5881580-07-11", "fails"}});
}

TEST(Text, Timestamps) {
  expect_readings(TypeId::Timestamp,
                  {{"2024-01-05T10:20:30.1234569Z", "2024-01-05 10:20:30.123456"},
                   {"2024-01-05 10:20:30+02", "2024-01-05 10:20:30"},
                   {"2024-01-05 24:00:00", "2024-01-06 00:00:00"},
                   {"2024-01-05 10:20Z", "fails"},
                   {"294247-01-10 04:00:54.775807", "fails"}});
  expect_readings(TypeId::TimestampTz, {{"2024-01-05 10:20:30+0230", "2024-01-05 07:50:30+00"},
                                        {"2024-01-05 10:20:30 UTC", "2024-01-05 10:20:30+00"},
                                        {"2024-01-05 10:20:30 +02", "fails"}});
}

TEST(Text, Intervals) {
  expect_readings(TypeId::Interval, {{"1.55 quarters", "4 months 19 days"},
                                     {"1.55 weeks", "10 days 20:24:00"},
                                     {"1d2h ago", "-1 day -02:00:00"},
                                     {"5.5", "00:00:05.5"},
                                     {"100:00:00", "100:00:00"},
                                     {"1 day 5", "fails"},
                                     {"3000000000 days", "fails"},
                                     {"ago", "fails"}});
}

TEST(Text, UuidsAndBlobs) {
  expect_readings(TypeId::Uuid,
                  {{"{F47AC10B58CC4372A5670E02B2C3D479}", "f47ac10b-58cc-4372-a567-0e02b2c3d479"},
                   {"f47ac10b", "fails"}});
  expect_readings(TypeId::Blob,
                  {{"'\\x0a\\x61", "\\x27\\x0Aa"}, {"\\x4", "fails"}, {"é", "fails"}});
}

TEST(Text, NoFixedValuePassesTheLongestText) {
  const Interval longest{-2147483639, INT32_MIN, INT64_MIN};
  EXPECT_LE(format_value(TypeId::Interval, Datum::of(longest)).size(), kLongestFixedText);
}

TEST(Calendar, CountsEveryDayOfFourHundredYearsOnBothSidesOfYearZero) {
  CivilDate expected{-200, 1, 1};
  for (int64_t days = days_from_civil(expected); expected.year < 200; ++days) {
    const CivilDate date = civil_from_days(days);
    ASSERT_EQ(std::tie(date.year, date.month, date.day),
              std::tie(expected.year, expected.month, expected.day));
    ASSERT_EQ(days_from_civil(date), days);
    if (++expected.day > days_in_month(expected.year, expected.month)) {
      expected = {expected.year + (expected.month / 12), (expected.month % 12) + 1, 1};
    }
  }
  EXPECT_EQ(days_from_civil({1970, 1, 1}), 0);
}

TEST(Base64, HasOneSpellingForAnyBytes) {
  Arena arena;
  for (const auto& [bytes, text] : {std::pair("", ""), std::pair("a", "YQ=="),
                                    std::pair("ab", "YWI="), std::pair("\xfb\xff\xfe", "+//+")}) {
    EXPECT_EQ(format_base64(bytes, arena), text);
    EXPECT_EQ(parse_base64(text, arena), bytes);
  }
  for (const char* text : {"YQ", "Y===", "====", "YQ==YQ==", "Y=Q=", " YQ=", "YWI\n", "-__-"}) {
    EXPECT_EQ(parse_base64(text, arena), std::nullopt) << text;
  }
}

TEST(Base64, JoinsThePiecesOfALongValue) {
  Arena arena;
  const std::string bytes = std::string(size_t{13} << 20, 'a') + "end";
  EXPECT_TRUE(parse_base64(format_base64(bytes, arena), arena) == bytes);
}

}  // namespace
}  // namespace tenon
