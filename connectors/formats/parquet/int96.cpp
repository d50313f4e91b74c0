#include "connectors/formats/parquet/int96.h"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>
#include <parquet/column_reader.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/calendar.h"

namespace tenon::io {
namespace {

/// It is the nanoseconds of a day, and then a Julian day.
bool is_readable(const parquet::Int96& time) {
  const uint64_t nanos = (uint64_t{time.value[1]} << 32) | time.value[0];
  const int64_t days = int64_t{time.value[2]} - parquet::kJulianToUnixEpochDays;
  return nanos <= uint64_t{kMicrosPerDay} * 1000 && days < (INT64_MAX / kMicrosPerDay) - 1;
}

bool is_readable(parquet::Int96Reader& column) {
  constexpr int64_t kStep = 1024;
  std::array<int16_t, kStep> definitions;
  std::array<int16_t, kStep> repetitions;
  std::array<parquet::Int96, kStep> times;
  while (column.HasNext()) {
    int64_t count = 0;
    if (column.ReadBatch(kStep, definitions.data(), repetitions.data(), times.data(), &count) ==
        0) {
      break;
    }
    const auto is_sound = [](const parquet::Int96& time) { return is_readable(time); };
    if (!std::ranges::all_of(std::span(times).first(count), is_sound)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void check_int96(parquet::ParquetFileReader& file, int group, const std::vector<int>& leaves) {
  for (const int leaf : leaves) {
    const parquet::ColumnDescriptor& column = *file.metadata()->schema()->Column(leaf);
    if (column.physical_type() != parquet::Type::INT96) {
      continue;
    }
    const std::shared_ptr<parquet::RowGroupReader> rows = file.RowGroup(group);
    if (!is_readable(static_cast<parquet::Int96Reader&>(*rows->Column(leaf)))) {
      throw Error(
          ErrorKind::Input,
          fmt::format("column \"{}\" holds an INT96 time that is out of range",
                      printable(column.path()->ToDotString())),
          {}, "have Spark write it with spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS");
    }
  }
}

}  // namespace tenon::io
