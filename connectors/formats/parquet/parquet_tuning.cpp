#include "connectors/formats/parquet/parquet_tuning.h"

#include <algorithm>
#include <cstdint>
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

}  // namespace

ColumnTuning tune_column(const Column& column, size_t rows) {
  const size_t size = size_of(column.storage);
  Sample values;
  for (size_t row = 0; row < std::min(rows, kMostSampled); ++row) {
    if (!column.is_null(row)) {
      values.push_back(size == 0 ? column.bytes_at(row)
                                 : std::string_view(column.values + (row * size), size));
    }
  }
  if (values.size() < kFewestSampled) {
    return {};
  }
  const bool dictionary = has_repeats(values);
  return {.dictionary = dictionary,
          .compression = dictionary || is_compressible(values),
          .statistics = size > 0 || is_in_order(values)};
}

}  // namespace tenon::io
