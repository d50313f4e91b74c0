#pragma once

#include "runtime/events/source.h"

namespace tenon::runtime {

inline Op op_at(const Event& event, size_t row) {
  return event.ops.empty() ? Op::Insert : event.ops[row];
}

inline bool adds_row(Op op) {
  return op == Op::Insert || op == Op::UpdateAfter;
}

}  // namespace tenon::runtime
