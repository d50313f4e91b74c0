#pragma once

#include <array>
#include <string_view>

namespace tenon {

/// The options of a topic by which a column takes a part of each message other than its value.
inline constexpr std::array<std::string_view, 5> kMetadataOptions = {
    "key_column", "headers_column", "timestamp_column", "partition_column", "offset_column"};

}  // namespace tenon
