#include "frontend/operator_stack.h"

#include <iterator>

#include "common/limits.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

using ast::ExprKind;

bool is_like(std::string_view name) {
  return name == "~~" || name == "!~~" || name == "~~*" || name == "!~~*";
}

ast::ExprPtr apply_prefix(const Operator& op, ast::ExprPtr operand) {
  const Span span = {op.span.begin, operand->span.end};
  if (op.name == "NOT") {
    return make_negation(std::move(operand), span);
  }
  if (op.name == "-") {
    return make_minus(std::move(operand), span);
  }
  return make_node(ExprKind::Operator, span, op.name, list_of(std::move(operand)));
}

ast::ExprPtr apply_infix(const Operator& op, ast::ExprList args) {
  const Span span = {args.front()->span.begin, args.back()->span.end};
  ast::ExprPtr node;
  if (op.precedence == Precedence::Comparison || op.precedence == Precedence::Is) {
    const std::string_view name = op.name == "==" ? "=" : op.name == "<>" ? "!=" : op.name;
    node = make_node(ExprKind::Compare, span, name, std::move(args));
  } else if (op.precedence == Precedence::Zone) {
    std::ranges::reverse(args);
    node = make_builtin_call(span, "timezone", std::move(args));
  } else if (op.name == "BETWEEN") {
    node = make_node(ExprKind::Between, span, {}, std::move(args));
  } else if (op.name == "~" || op.name == "!~") {
    node = make_node(ExprKind::Call, span, "regexp_full_match", std::move(args));
  } else if (args.size() == 3) {
    std::string name = op.name.starts_with('!') ? "not_" : "";
    name += op.name.ends_with('*') ? "ilike_escape" : "like_escape";
    node = make_builtin_call(span, name, std::move(args));
  } else {
    node = make_node(ExprKind::Operator, span, op.name, std::move(args));
  }
  return op.negated || op.name == "!~" ? make_negation(std::move(node), span) : std::move(node);
}

}  // namespace

void OperatorStack::push_prefix(const Operator& op) {
  if (operators_.size() >= limits::kNesting) {
    fail_nesting(op.span);
  }
  operators_.push_back(op);
}

void OperatorStack::push_infix(const Operator& op) {
  reduce_above(op.precedence);
  if (!operators_.empty() && operators_.back().precedence == op.precedence) {
    if (op.precedence <= Precedence::Pattern) {
      throw Error(ErrorKind::Syntax, "comparisons cannot be chained", op.span,
                  "join them with AND, or add parentheses");
    }
    while (!operators_.empty() && operators_.back().precedence >= op.precedence) {
      reduce();
    }
  }
  operators_.push_back(op);
  if (op.name == "->>") {
    operators_.back().precedence = Precedence::Other;
  }
}

void OperatorStack::push_escape(Span span) {
  reduce_above(Precedence::Pattern);
  if (operators_.empty() || operators_.back().arity != 2 ||
      operators_.back().precedence != Precedence::Pattern) {
    throw Error(ErrorKind::Syntax, "ESCAPE must follow the pattern of LIKE or ILIKE", span);
  }
  if (!is_like(operators_.back().name)) {
    refuse("ESCAPE after SIMILAR TO or GLOB", span);
  }
  operators_.back().arity = 3;
}

ast::ExprPtr OperatorStack::take_operand(Precedence precedence) {
  while (!operators_.empty() && operators_.back().precedence >= precedence) {
    reduce();
  }
  ast::ExprPtr operand = std::move(operands_.back());
  operands_.pop_back();
  return operand;
}

void OperatorStack::reduce_above(Precedence precedence) {
  while (!operators_.empty() && operators_.back().precedence > precedence) {
    reduce();
  }
}

void OperatorStack::reduce() {
  const Operator op = operators_.back();
  operators_.pop_back();
  const auto first = operands_.end() - op.arity;
  ast::ExprList args(std::make_move_iterator(first), std::make_move_iterator(operands_.end()));
  operands_.erase(first, operands_.end());
  operands_.push_back(op.arity == 1 ? apply_prefix(op, std::move(args.front()))
                                    : apply_infix(op, std::move(args)));
}

}  // namespace tenon::frontend
