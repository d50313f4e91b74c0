#pragma once

#include <cstdint>

namespace tenon::io {

/// Parquet's INTERVAL, which libparquet treats as 12 plain bytes.
struct ParquetInterval {
  uint32_t months;
  uint32_t days;
  uint32_t millis;
};

}  // namespace tenon::io
