#pragma once

#include <cstddef>

#include "binder/expr.h"
#include "common/error.h"
#include "common/script_memory.h"

namespace tenon::resolve {

/// Bounds the expressions and columns that binding makes. Each use of a CTE binds it anew, and
/// each star makes many columns, so their number is not bounded by the length of the SQL.
class Budget {
 public:
  Budget(size_t sql_bytes, ScriptMemory memory) : left_(sql_bytes + kAllowance), memory_(memory) {}

  ScriptMemory& memory() { return memory_; }
  /// Counts the memory of a node that has been made, without that of its arguments.
  void keep(const Expr& node, Span span) {
    const bool has_text = node.kind == ExprKind::Constant && node.type.is_bytes();
    const size_t text = has_text ? node.constant.datum().bytes().size() : node.label.size();
    memory_.take(kNodeBytes + text, span);
  }

  void spend(size_t nodes, Span span) {
    if (nodes > left_) {
      fail(span);
    }
    left_ -= nodes;
  }

 private:
  static constexpr size_t kAllowance = 400'000;
  /// With its counts of owners, and its place in a list.
  static constexpr size_t kNodeBytes = sizeof(Expr) + 64;

  [[noreturn, gnu::noinline]] static void fail(Span span) {
    throw Error(ErrorKind::Limit, "the query is too large once its CTEs and stars are written out",
                span);
  }

  size_t left_;
  ScriptMemory memory_;
};

}  // namespace tenon::resolve
