#pragma once

#include <span>

#include "codegen/expr/emitter.h"
#include "codegen/operators/hoisted_loads.h"
#include "runtime/abi/summary_code.h"

namespace tenon::codegen {

/// Writes one runtime::FoldKernel.
class FoldWriter {
 public:
  FoldWriter(Module& module, const std::string& name);

  Builder& builder() { return builder_; }
  /// A member of the FoldCall, as it is when the kernel starts.
  Val argument(Kind kind, size_t offset);
  Val column_member(size_t column, Kind kind, size_t offset);
  SqlValue read(size_t column, const Type& type, Val row);

  void for_each_tuple(const std::function<void(Val tuple)>& body);
  /// Entry `tuple` of FoldCall::rows or of `groups`, as an I64.
  Val row_of(Val tuple);
  Val group_of(Val tuple);
  Val group_address(Val group, size_t stride);

  void fail_if(Val condition);
  void finish() { builder_.ret(builder_.boolean(true)); }

 private:
  Builder builder_;
  HoistedLoads hoisted_;
};

/// One state, and where its arguments are.
struct FoldedState {
  const Expr* call = nullptr;
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
  size_t offset = 0;
};

// Each of these writes a whole kernel. A row of the table is `stride` bytes.

void write_key_hashes(FoldWriter& kernel, const runtime::KeyCode& keys);
void write_group_search(FoldWriter& kernel, const runtime::KeyCode& keys, size_t stride);
void write_folds(FoldWriter& kernel, std::span<const FoldedState> states, size_t stride);
void write_merge(FoldWriter& kernel, const Expr& call, size_t stride);

}  // namespace tenon::codegen
