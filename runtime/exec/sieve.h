#pragma once

#include <optional>
#include <span>

#include "runtime/exec/kernel_call.h"

namespace tenon::runtime {

/// Tests the keys of a frame against the bitmaps of several tables at once, and lists in `rows` the
/// driving rows that all of them have. Returns how many, or nothing if it is not worth doing or all
/// pass. The others are counted as the probes would have counted them.
std::optional<uint32_t> sift(std::span<const StepCode::Sifted> probes, const KernelInputs& inputs,
                             const Frame& frame, std::span<ProbeCounters> counters, uint32_t* rows);

}  // namespace tenon::runtime
