#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "common/text/convert.h"
#include "functions/range.h"

/// The values at which functions and casts break, for property tests.
namespace tenon::edges {

inline Value parsed(const Type& type, std::string_view text) {
  Arena arena;
  return {type, parse_value(type, text, arena).value()};
}

inline std::vector<Type> decimal_types() {
  return {Type::decimal(1, 1),  Type::decimal(4, 1),  Type::decimal(18, 0), Type::decimal(18, 9),
          Type::decimal(19, 2), Type::decimal(38, 0), Type::decimal(38, 38)};
}

inline std::vector<Type> all_types() {
  std::vector<Type> types = decimal_types();
  for (auto id = static_cast<int>(TypeId::Boolean); id < static_cast<int>(TypeId::Nested); ++id) {
    if (static_cast<TypeId>(id) != TypeId::Decimal) {
      types.emplace_back(static_cast<TypeId>(id));
    }
  }
  return types;
}

inline std::vector<std::string_view> spellings_of(TypeId type) {
  switch (type) {
    case TypeId::Float:
    case TypeId::Double:
      return {"0",
              "-0",
              "0.5",
              "-1.5",
              "127.5",
              "2147483647.5",
              "-9223372036854775808",
              "9223372036854775808",
              "1e-45",
              "3e38",
              "-1e308",
              "inf",
              "-inf",
              "nan"};
    case TypeId::Varchar:
      return {"",  " ",   "%",     "a_!", "!",        "(",  "(a)|b", "東é🗼",
              "i", "day", "month", "us",  "%Y-%j %z", "%d", "12"};
    case TypeId::Blob:
      return {"", "\\x00", "\\xFF\\x80", "0123456789abcdef"};
    case TypeId::Uuid:
      return {"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"};
    case TypeId::Date:
      return {"epoch",
              "1969-12-31",
              "2024-02-29",
              "294247-01-10",
              "294247-01-11",
              "290309-12-22 (BC)",
              "290309-12-21 (BC)",
              "5881580-07-10",
              "5877642-06-25 (BC)",
              "infinity",
              "-infinity"};
    case TypeId::Time:
      return {"00:00:00", "12:34:56.789", "23:59:59.999999", "24:00:00"};
    case TypeId::TimestampNs:
      return {"epoch",
              "1969-12-31 23:59:59.999999999",
              "1677-09-22 00:00:00",
              "2262-04-11 23:47:16.854775806",
              "infinity",
              "-infinity"};
    case TypeId::Json:
    case TypeId::LooseJson:
      return {"null", "12", "-1e308", "\"12\"", "[]", R"([1, "a", null])", R"({"i": {"12": NaN}})"};
    case TypeId::Inet:
      return {"0.0.0.0/0", "10.1.1.7", "255.255.255.255/31", "::/0", "ffff::1"};
    case TypeId::Interval:
      return {"0 days",
              "1 month",
              "-1 day",
              "1 month -1 day",
              "36 hours",
              "2147483647 months",
              "-2147483648 days",
              "9223372036854775807 us",
              "-9223372036854775807 us -1 us"};
    default:
      return {"epoch",
              "1969-12-31 23:59:59.999999",
              "2024-01-31 12:00:00",
              "290309-12-22 (BC)",
              "294247-01-10 04:00:54.775806",
              "infinity",
              "-infinity"};
  }
}

inline std::vector<Value> values_of(const Type& type) {
  std::vector<Value> values;
  if (!is_exact(type)) {
    for (const std::string_view text : spellings_of(type.id)) {
      values.push_back(parsed(type, text));
    }
    // No text spells the least number, but a file can hold it.
    if (type.id == TypeId::Date) {
      values.emplace_back(type, Datum::of(std::numeric_limits<int32_t>::min()));
    } else if (type.is_moment()) {
      values.emplace_back(type, Datum::of(std::numeric_limits<int64_t>::min()));
    }
    return values;
  }
  const Range range = range_of(type);
  for (const Int128 value : {range.low, range.low + 1, Int128{-5}, Int128{-1}, Int128{0}, Int128{1},
                             Int128{2}, Int128{15}, (range.high / 2) + 1, range.high}) {
    if (range.contains(value)) {
      values.emplace_back(type, Datum::of(value));
    }
  }
  return values;
}

/// Visits every way to pick one of each of `choices`.
template <typename T>
void for_each_tuple(const std::vector<std::vector<T>>& choices,
                    const std::function<void(const std::vector<T>&)>& visit,
                    std::vector<T> picked = {}) {
  if (picked.size() == choices.size()) {
    visit(picked);
    return;
  }
  const size_t index = picked.size();
  picked.emplace_back();
  for (const T& choice : choices[index]) {
    picked.back() = choice;
    for_each_tuple(choices, visit, picked);
  }
}

inline std::string show(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) {
    text += " " + value.type().name() + " " +
            (value.is_null() ? "NULL" : format_value(value.type(), value.datum()));
  }
  return text;
}

}  // namespace tenon::edges
