#pragma once

#include <vector>

#include <parquet/file_reader.h>

namespace tenon::io {

/// Throws error[input] if one of these columns of a row group is of the old type INT96, and holds a
/// time that libparquet would turn into another. Spark's overflow in the far future.
void check_int96(parquet::ParquetFileReader& file, int group, const std::vector<int>& leaves);

}  // namespace tenon::io
