#include "connectors/formats/text/plain_values.h"

#include <chrono>

#include <fast_float/fast_float.h>

#include "connectors/bytes/byte_scan.h"

namespace tenon::io::plain {
namespace {

int two_digits(const char* text, uint64_t& bad) {
  bad |= static_cast<uint64_t>(!is_digit(text[0])) | static_cast<uint64_t>(!is_digit(text[1]));
  return ((text[0] - '0') * 10) + (text[1] - '0');
}

}  // namespace

bool read_any_double(std::string_view text, char mark, double& value) {
  std::string_view digits = text;
  eat(digits, "-");
  const auto* whole_end = std::ranges::find_if_not(digits, is_digit);
  if (whole_end == digits.begin() || whole_end == digits.end() ||
      (digits[0] == '0' && is_digit(digits[1]))) {
    return false;
  }
  const fast_float::parse_options options{fast_float::chars_format::general, mark};
  const auto result = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  return result.ec == std::errc{} && result.ptr == text.end();
}

bool days_of(int year, int month, int day, int32_t& days) {
  if (month < 1 || month > 12 || day < 1 || day > 31) {
    return false;
  }
  const auto date = std::chrono::year(year) / month / day;
  days = static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
  return date.ok();
}

bool read_date(std::string_view text, int32_t& days) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') {
    return false;
  }
  uint64_t bad = 0;
  const int year = (two_digits(&text[0], bad) * 100) + two_digits(&text[2], bad);
  const int month = two_digits(&text[5], bad);
  const int day = two_digits(&text[8], bad);
  return bad == 0 && days_of(year, month, day, days);
}

bool read_timestamp(std::string_view text, int64_t& micros) {
  if (text.ends_with('Z') || text.ends_with("+00")) {
    text.remove_suffix(text.ends_with('Z') ? 1 : 3);
  }
  int32_t days = 0;
  if (text.size() < 19 || text.size() == 20 || text.size() > 26 ||
      (text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':' ||
      !read_date(text.substr(0, 10), days)) {
    return false;
  }
  uint64_t bad = 0;
  const int hour = two_digits(&text[11], bad);
  const int minute = two_digits(&text[14], bad);
  const int second = two_digits(&text[17], bad);
  uint64_t fraction = 0;
  if (text.size() > 19) {
    bad |= static_cast<uint64_t>(text[19] != '.');
    fraction = digits_value(&text[20], text.size() - 20, bad) * kPowersOfTen[26 - text.size()];
  }
  const int64_t seconds = (int64_t{days} * 86'400) + (hour * 3600) + (minute * 60) + second;
  micros = (seconds * 1'000'000) + static_cast<int64_t>(fraction);
  return bad == 0 && hour < 24 && minute < 60 && second < 60;
}

}  // namespace tenon::io::plain
