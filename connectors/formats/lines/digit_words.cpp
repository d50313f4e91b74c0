#include "connectors/formats/lines/digit_words.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "common/processor.h"

namespace tenon::io {
namespace {

constexpr size_t kWordsAtOnce = 256;

/// Magnitudes below 10^8, and the marks of each in the bits of the upper half of a word.
struct Magnitudes {
  std::array<uint32_t, kWordsAtOnce> values;
  std::array<uint32_t, kWordsAtOnce> marks;
};

constexpr uint32_t kNegativeMark = kNegativeWord >> 32;
constexpr uint32_t kLongMark = kLongWord >> 32;

/// Each step halves the numbers of the one before, in lanes of half the width.
void spread(const Magnitudes& numbers, size_t count, uint64_t* words) {
  using Half = uint16_t __attribute__((may_alias));
  std::array<uint32_t, kWordsAtOnce> fours;
  std::array<uint32_t, 2 * kWordsAtOnce> twos;
#pragma omp simd
  for (size_t row = 0; row < count; ++row) {
    fours[row] = (numbers.values[row] / 10'000) | ((numbers.values[row] % 10'000) << 16);
  }
#pragma omp simd
  for (size_t index = 0; index < 2 * count; ++index) {
    const uint16_t four = reinterpret_cast<const Half*>(fours.data())[index];
    const auto hundreds = static_cast<uint16_t>(four / 100);
    twos[index] = hundreds | (uint32_t{static_cast<uint16_t>(four - (hundreds * 100))} << 16);
  }
#pragma omp simd
  for (size_t index = 0; index < 4 * count; ++index) {
    const uint16_t two = reinterpret_cast<const Half*>(twos.data())[index];
    const auto tens = static_cast<uint16_t>(two / 10);
    reinterpret_cast<Half*>(words)[index] = tens | static_cast<uint16_t>((two - (tens * 10)) << 8);
  }
#pragma omp simd
  for (size_t row = 0; row < count; ++row) {
    words[row] |= uint64_t{numbers.marks[row]} << 32;
  }
}

template <typename T>
void split_numbers(const T* values, size_t count, Magnitudes& numbers) {
#pragma omp simd
  for (size_t row = 0; row < count; ++row) {
    const int64_t value = values[row];
    const bool is_short = (value < int64_t{kEightDigits}) & (value > -int64_t{kEightDigits});
    const auto narrow = static_cast<int32_t>(is_short ? value : 0);
    numbers.values[row] = narrow < 0 ? -narrow : narrow;
    numbers.marks[row] = (is_short ? 0 : kLongMark) | (narrow < 0 ? kNegativeMark : 0);
  }
}

/// As `write_double` finds its hundredths.
void split_numbers(const double* values, size_t count, Magnitudes& numbers) {
  constexpr auto kGreatestShort = std::bit_cast<int64_t>(999'999.99);
#pragma omp simd
  for (size_t row = 0; row < count; ++row) {
    const auto bits = std::bit_cast<int64_t>(values[row]);
    const int64_t magnitude = bits & INT64_MAX;
    const auto capped =
        std::bit_cast<double>(magnitude < kGreatestShort ? magnitude : kGreatestShort);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks the result.
    const auto hundredths = static_cast<int32_t>((capped * 100) + 0.5);
    const bool is_exact = std::bit_cast<int64_t>(hundredths / 100.0) == magnitude;
    numbers.values[row] = hundredths;
    numbers.marks[row] = (is_exact ? 0 : kLongMark) | (bits < 0 ? kNegativeMark : 0);
  }
}

template <typename T>
std::vector<uint64_t> words_of(const Column& column, size_t rows) {
  std::vector<uint64_t> words(rows);
  vectorised([rows, values = reinterpret_cast<const T*>(column.values), target = words.data()] {
    Magnitudes numbers;
    for (size_t done = 0; done < rows; done += kWordsAtOnce) {
      const size_t count = std::min(kWordsAtOnce, rows - done);
      split_numbers(values + done, count, numbers);
      spread(numbers, count, target + done);
    }
  });
  return words;
}

}  // namespace

std::vector<uint64_t> integer_words(const Column& column, size_t rows) {
  return column.storage == Storage::Int32 ? words_of<int32_t>(column, rows)
                                          : words_of<int64_t>(column, rows);
}

std::vector<uint64_t> hundredth_words(const Column& column, size_t rows) {
  return words_of<double>(column, rows);
}

}  // namespace tenon::io
