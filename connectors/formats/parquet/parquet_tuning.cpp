#include "connectors/formats/parquet/parquet_tuning.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <arrow/util/compression.h>

#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {
namespace {

/// An output this small is quick whatever is chosen.
constexpr size_t kFewestSampled = 1024;
constexpr size_t kMostSampled = 8192;
constexpr size_t kMostCompressed = size_t{256} << 10;

using Sample = std::vector<std::string_view>;

bool is_nearly_all(size_t part, size_t whole) {
  return part * 10 > whole * 9;
}

/// Filling a dictionary that then overflows is all loss.
bool has_repeats(const Sample& values) {
  const std::unordered_set<std::string_view> distinct(values.begin(), values.end());
  return !is_nearly_all(distinct.size(), values.size());
}

/// Hashes, tokens and measurements come out of Snappy as large as they went in.
bool is_compressible(const Sample& values) {
  std::string bytes;
  for (const std::string_view value : values) {
    bytes += value.substr(0, kMostCompressed - bytes.size());
  }
  const auto codec = take(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  const auto* input = reinterpret_cast<const uint8_t*>(bytes.data());
  const auto size = static_cast<int64_t>(bytes.size());
  std::vector<uint8_t> packed(codec->MaxCompressedLen(size, input));
  return !is_nearly_all(take(codec->Compress(size, input, std::ssize(packed), packed.data())),
                        size);
}

/// Of text in no order, every row group has about the same least and greatest value.
bool is_in_order(const Sample& values) {
  size_t rises = 0;
  size_t falls = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    rises += values[i] >= values[i - 1] ? 1 : 0;
    falls += values[i] <= values[i - 1] ? 1 : 0;
  }
  return is_nearly_all(std::max(rises, falls), values.size());
}

/// Of 64-bit integers, such as serial numbers and times.
bool has_small_steps(const Sample& values) {
  constexpr uint64_t kGreatestStep = uint64_t{1} << 24;
  const auto number = [](std::string_view bytes) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  };
  const auto is_leap = [&](std::string_view one, std::string_view next) {
    return number(next) - number(one) + kGreatestStep > 2 * kGreatestStep;
  };
  return std::ranges::adjacent_find(values, is_leap) == values.end();
}

}  // namespace

ColumnTuning tune_column(const Type& type, const Column& column, size_t rows) {
  const size_t size = size_of(type.storage());
  Sample values;
  for (size_t row = 0; row < std::min(rows, kMostSampled); ++row) {
    if (!column.is_null(row)) {
      values.push_back(size == 0 ? column.datum_at(row)->bytes()
                                 : std::string_view(column.values + (row * size), size));
    }
  }
  if (values.size() < kFewestSampled) {
    return {};
  }
  const bool dictionary = column.pool != nullptr || has_repeats(values);
  if (!dictionary && (type.id == TypeId::BigInt || type.is_timestamp()) &&
      has_small_steps(values)) {
    return {.dictionary = false, .compression = false, .deltas = true};
  }
  return {.dictionary = dictionary,
          .compression = dictionary || is_compressible(values),
          .statistics = size > 0 || is_in_order(values)};
}

}  // namespace tenon::io
