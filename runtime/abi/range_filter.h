#pragma once

#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// Lists the tuples whose value lies from `least` to `most`, both of which fit a `T`: an int32_t or
/// an int64_t.
template <typename T>
uint32_t list_in_range(const ColumnView* column, const uint32_t* ids, uint32_t count, int64_t least,
                       int64_t most, uint32_t* tuples);

}  // namespace tenon::runtime
