#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "frontend/ast.h"

namespace tenon::frontend {

/// From the loosest to the tightest, as in PostgreSQL.
enum class Precedence : uint8_t {
  Not,
  Is,
  Comparison,
  Pattern,  ///< LIKE, BETWEEN and IN.
  Arrow,    ///< `->`, and to its left `->>`.
  Other,    ///< `||`, `&`, `~` and the rest.
  Additive,
  Multiplicative,
  Power,
  Zone,  ///< AT TIME ZONE
  Sign,
};

struct Operator {
  /// In DuckDB's spelling, or `NOT` or `BETWEEN`.
  std::string_view name;
  Precedence precedence = Precedence::Other;
  Span span;
  /// Takes the last this many operands.
  uint8_t arity = 2;
  bool negated = false;
};

/// Makes a tree of operands and operators that are given from left to right, without recursion.
class OperatorStack {
 public:
  void push_operand(ast::ExprPtr operand) { operands_.push_back(std::move(operand)); }
  void push_prefix(const Operator& op);
  void push_infix(const Operator& op);
  /// Makes the next operand the third of the pending LIKE.
  void push_escape(Span span);
  /// Removes the operand of a postfix operator, whose result the caller pushes.
  ast::ExprPtr take_operand(Precedence precedence);
  ast::ExprPtr finish() { return take_operand(Precedence::Not); }

 private:
  void reduce_above(Precedence precedence);
  void reduce();

  ast::ExprList operands_;
  std::vector<Operator> operators_;
};

}  // namespace tenon::frontend
