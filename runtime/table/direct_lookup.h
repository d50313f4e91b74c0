#pragma once

#include <cstdint>
#include <span>

#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// Clears the bit of each of `count` keys that TableView::key_bits lacks, and counts those that are
/// left. The keys are as for `look_up_directly`.
uint32_t sift_keys(const TableView& table, const KeyArray& keys, uint32_t width, uint32_t count,
                   std::span<uint8_t> bits);

}  // namespace tenon::runtime
