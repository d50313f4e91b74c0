#pragma once

#include "codegen/operators/kernel_writer.h"

/// The keys of a frame side by side, for the stages of a lookup that the runtime does.
namespace tenon::codegen {

/// A runtime::KeyArray, and its members.
struct KeyArray {
  Val address;
  Val values;
  Val valid;
};

/// Of a driving column. It may use the entry `spare` of Call::values.
KeyArray line_up_column(KernelWriter& kernel, size_t column, const Type& type, size_t spare);

/// Computes an integer for each tuple into the entry `index` of Call::values, and gives it with 64
/// bits, which lie at the offset `wide` of the ProbeScratch.
KeyArray line_up_widened(KernelWriter& kernel, const Expr& key, size_t index, size_t wide);

}  // namespace tenon::codegen
