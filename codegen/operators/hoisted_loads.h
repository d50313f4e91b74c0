#pragma once

#include <map>
#include <utility>

#include "codegen/ir/builder.h"

namespace tenon::codegen {

/// Loads of what no loop of a function changes. Each is made once, at the function's start.
class HoistedLoads {
 public:
  Val load(Kind kind, Val base, size_t offset) {
    Builder& builder = *base.builder;
    Val& value = values_[{base.raw, offset}];
    if (value.raw == nullptr) {
      value = builder.at_entry([&] { return builder.load(kind, base + offset); });
    }
    return value;
  }

 private:
  std::map<std::pair<llvm::Value*, size_t>, Val> values_;
};

}  // namespace tenon::codegen
