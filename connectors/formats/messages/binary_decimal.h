#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/value.h"

/// Decimals as Avro and Kafka Connect write them: a big-endian integer in two's complement.
namespace tenon::io {

/// Far beyond any DECIMAL or DOUBLE. It bounds a conversion that takes quadratic time.
inline constexpr size_t kMostDecimalBytes = 1024;

/// Nothing if it has more than `digits`, which are at most 38.
std::optional<Int128> unscaled_decimal(std::string_view bytes, int digits);

/// The text of the integer, divided by ten to the `scale`. There is at least one byte.
std::string decimal_text(std::string_view bytes, int scale);

}  // namespace tenon::io
