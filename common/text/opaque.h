#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Text for the Arrow types that tenon only carries: times, durations, half floats, wide decimals
/// and fixed-size binary.
namespace tenon {

/// `bytes` is Arrow's own form of one value of the type with that format string.
std::string format_opaque(std::string_view format, std::string_view bytes);

/// The microseconds of a time of day, whose format is `tts`, `ttm`, `ttu` or `ttn`.
int64_t micros_of_arrow_time(std::string_view format, std::string_view bytes);

float half_to_float(std::string_view bytes);

}  // namespace tenon
