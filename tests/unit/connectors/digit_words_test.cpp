// Numbers that are spelled a column at a time must come out as they do one by one.

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "common/text/convert.h"
#include "connectors/formats/lines/line_formatter.h"

namespace tenon::io {
namespace {

template <typename T>
void expect_usual_text(TypeId type, const std::vector<T>& values) {
  ColumnBuilder builder(Type(type).storage());
  std::string expected;
  for (const T value : values) {
    builder.append(value);
    expected += format_value(type, Datum::of(value)) + '\n';
  }
  TextBuffer text;
  LineFormatter({{"x", type}}, {}).append({values.size(), {builder.finish()}}, text);
  EXPECT_EQ(text.view(), expected);
}

/// Each power of ten, its neighbours, and numbers of every length, with both signs.
std::vector<int64_t> numbers_of_every_length() {
  std::mt19937_64 random(1);
  std::vector<int64_t> numbers{INT64_MAX, INT64_MIN, INT32_MAX, INT32_MIN, int64_t{1} << 32};
  for (int64_t power = 1; power < INT64_MAX / 10; power *= 10) {
    for (int64_t step = -1; step < 100; ++step) {
      numbers.push_back(power + (step < 2 ? step : static_cast<int64_t>(random() % (9 * power))));
      numbers.push_back(-numbers.back());
    }
  }
  return numbers;
}

TEST(DigitWords, Integers) {
  const std::vector<int64_t> numbers = numbers_of_every_length();
  expect_usual_text(TypeId::BigInt, numbers);
  expect_usual_text(TypeId::Integer, std::vector<int32_t>(numbers.begin(), numbers.end()));
}

TEST(DigitWords, HundredthsAndTheirNeighbours) {
  std::vector<double> values{-0.0, NAN, INFINITY, -INFINITY, 1e-300, 999'999.995, 0.005};
  for (const int64_t number : numbers_of_every_length()) {
    const double hundredths = static_cast<double>(number) / 100;
    values.insert(values.end(), {hundredths, std::nextafter(hundredths, 0), hundredths / 10});
  }
  expect_usual_text(TypeId::Double, values);
}

}  // namespace
}  // namespace tenon::io
