#pragma once

#include <map>
#include <span>

#include "codegen/expr/emitter.h"
#include "codegen/expr/operations.h"

namespace tenon::codegen {

/// Applies functions and casts to arguments that are already in registers, and routes their traps.
class CallEmitter {
 public:
  explicit CallEmitter(const ExprScope& scope) : scope_(scope), builder_(scope.builder) {}

  /// `expr` is a Call, a Cast, a TryCast or a StructField.
  SqlValue apply(const Expr& expr, std::span<const SqlValue> args);

  /// Sends traps to `handler` instead of out of the function. Returns the handler it replaces;
  /// null stands for none.
  Label catch_traps(Label handler) { return std::exchange(handler_, handler); }

 private:
  SqlValue finish_inline(const Expr& expr, const CallSite& site, std::span<const SqlValue> args,
                         const Computed& computed);
  SqlValue call_native(const Expr& expr, CallSite site, Native native,
                       std::span<const SqlValue> args);
  void handle_native_trap(const Expr& expr, bool traps, Val arguments);
  void raise(const Expr& expr, Val arguments, const char* reason);
  Val spill(std::span<const SqlValue> args, NullRule rule);

  const ExprScope& scope_;
  Builder& builder_;
  Label handler_ = nullptr;
  /// Room for the arguments, the result and its validity, by the number of arguments. Calls never
  /// overlap.
  std::map<size_t, Val> scratch_;
};

}  // namespace tenon::codegen
