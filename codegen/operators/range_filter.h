#pragma once

#include <span>

#include "codegen/operators/kernel_writer.h"

namespace tenon::codegen {

/// If the filters only hold one driving column of integers between constants, writes their kernel
/// as a call of a loop that tests many rows at once. Otherwise it writes nothing and gives false.
bool write_range_filter(KernelWriter& kernel, std::span<const plan::Step> filters);

}  // namespace tenon::codegen
