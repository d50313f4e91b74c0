#pragma once

#include <span>

#include "codegen/operators/kernel_writer.h"

namespace tenon::codegen {

/// Writes the kernels that make and compare a side's rows, to be linked into `code`.
/// `guards` are the last filters of its pipeline, which `pack` applies itself.
void write_build_kernels(Unit& unit, const TupleScope& scope, size_t side,
                         std::span<const plan::Step> guards, runtime::SideCode& code);

}  // namespace tenon::codegen
