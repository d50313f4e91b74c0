#include "codegen/expr/emitter.h"

#include <algorithm>
#include <span>
#include <vector>

#include "binder/expr_facts.h"
#include "codegen/expr/calls.h"
#include "codegen/expr/constant_set.h"
#include "codegen/expr/list_loop.h"
#include "codegen/expr/values.h"

namespace tenon::codegen {
namespace {

/// Up to this many nodes cost less than a mispredicted branch does.
constexpr uint32_t kHeaviestUnguarded = 16;

/// More terms than this are grouped, and more branches guarded. Rows then leave early, and LLVM,
/// which is slow on a long block or one with many predecessors, meets neither in AND and OR.
constexpr size_t kLongestRun = 16;

bool calls_nothing(const Expr& expr) {
  if (expr.kind == ExprKind::StructField || expr.kind == ExprKind::Transform ||
      expr.kind == ExprKind::Filter ||
      (expr.kind == ExprKind::Call && expr.function->operation == Inline::None)) {
    return false;
  }
  const bool is_cast = expr.kind == ExprKind::Cast || expr.kind == ExprKind::TryCast;
  if (is_cast && (expr.type.is_bytes() || expr.args[0]->type.is_bytes())) {
    return false;
  }
  return std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return calls_nothing(*arg); });
}

/// Whether `expr` may as well run on rows that do not need it.
bool needs_no_guard(const ExprPtr& expr) {
  return expr->weight <= kHeaviestUnguarded && calls_nothing(*expr) && find_trap(*expr) == nullptr;
}

Val is_true(const SqlValue& condition) {
  return condition.valid & condition.data;
}

/// As in DuckDB, the AND or OR of a condition guards its later terms. That of a value does not.
enum class Use : uint8_t { Value, Condition };

/// How many of the first terms run whether or not the result is decided, because they can trap.
size_t count_unguarded(bool is_or, std::span<const ExprPtr> terms, Use use) {
  const auto decides = [&](const ExprPtr& term) {
    return term->kind == ExprKind::Constant && !term->constant.is_null() &&
           term->constant.datum().as<bool>() == is_or;
  };
  if (use == Use::Condition || std::ranges::any_of(terms, decides)) {
    return 0;
  }
  size_t count = terms.size();
  while (count > 0 && find_trap(*terms[count - 1]) == nullptr) {
    --count;
  }
  return count;
}

/// Each kind of node has a function that is not inlined, so that a deep tree needs little stack.
class Emitter {
 public:
  explicit Emitter(const ExprScope& scope)
      : scope_(scope), builder_(scope.builder), calls_(scope) {}

  [[gnu::noinline]] SqlValue emit(const Expr& expr) {
    switch (expr.kind) {
      case ExprKind::Constant:
        return constant_value(builder_, expr.constant);
      case ExprKind::Column:
        return scope_.read_column(expr);
      case ExprKind::Try:
        return emit_try(expr);
      case ExprKind::Compare:
        return emit_compare(expr);
      case ExprKind::And:
      case ExprKind::Or:
        return emit_connective(expr.kind == ExprKind::Or, expr.args, Use::Value);
      case ExprKind::Not:
      case ExprKind::IsNull:
        return emit_test(expr);
      case ExprKind::In:
        return emit_in(expr);
      case ExprKind::Case:
      case ExprKind::Coalesce:
        return expr.args.size() <= kLongestRun &&
                       std::ranges::all_of(std::span(expr.args).subspan(1), needs_no_guard)
                   ? choose_by_selects(expr)
                   : choose_by_branches(expr);
      case ExprKind::Transform:
      case ExprKind::Filter:
        return emit_lambda(expr);
      case ExprKind::Element:
      case ExprKind::Place:
        return read_parameter(expr);
      default:
        return emit_call(expr);
    }
  }

  /// Only whether it is true matters, so NULL is as good as false.
  [[gnu::noinline]] Val emit_condition(const Expr& expr) {
    const bool connects = expr.kind == ExprKind::And || expr.kind == ExprKind::Or;
    return is_true(connects ? emit_connective(expr.kind == ExprKind::Or, expr.args, Use::Condition)
                            : emit(expr));
  }

 private:
  [[gnu::noinline]] std::vector<SqlValue> emit_all(std::span<const ExprPtr> args) {
    std::vector<SqlValue> values;
    values.reserve(args.size());
    for (const ExprPtr& arg : args) {
      values.push_back(emit(*arg));
    }
    return values;
  }

  [[gnu::noinline]] SqlValue emit_call(const Expr& expr) {
    return calls_.apply(expr, emit_all(expr.args));
  }

  [[gnu::noinline]] SqlValue emit_lambda(const Expr& expr) {
    return emit_list_loop(scope_, expr, emit(*expr.args[0]), [&](const ListItem& item) {
      lambdas_.emplace_back(expr.field, item);
      const SqlValue value =
          emit_term(*expr.args[1], expr.kind == ExprKind::Filter ? Use::Condition : Use::Value);
      lambdas_.pop_back();
      return value;
    });
  }

  [[gnu::noinline]] SqlValue read_parameter(const Expr& expr) {
    const ListItem& item =
        std::ranges::find_last(lambdas_, expr.field, &Lambda::first).front().second;
    return expr.kind == ExprKind::Element ? item.element : item.place;
  }

  [[gnu::noinline]] SqlValue emit_try(const Expr& expr) {
    if (find_trap(*expr.args[0]) == nullptr) {
      return emit(*expr.args[0]);
    }
    SqlVariable result(builder_, expr.type);
    result.set(null_value(builder_, expr.type));
    Label done = builder_.label("tried");
    Label outer = calls_.catch_traps(done);
    result.set(emit(*expr.args[0]));
    calls_.catch_traps(outer);
    builder_.place(done);
    return result.get();
  }

  [[gnu::noinline]] SqlValue emit_compare(const Expr& expr) {
    const SqlValue left = emit(*expr.args[0]);
    const SqlValue right = emit(*expr.args[1]);
    const Type& type = expr.args[0]->type;
    const Val both = left.valid & right.valid;
    if (expr.op != CompareOp::Distinct && expr.op != CompareOp::NotDistinct) {
      return {emit_comparison(builder_, expr.op, type, left, right), {}, both};
    }
    const Val equal = emit_comparison(builder_, CompareOp::Equal, type, left, right);
    const Val same = (both & equal) | !(left.valid | right.valid);
    return {expr.op == CompareOp::Distinct ? !same : same, {}, builder_.boolean(true)};
  }

  [[gnu::noinline]] SqlValue emit_test(const Expr& expr) {
    const SqlValue operand = emit(*expr.args[0]);
    if (expr.kind == ExprKind::Not) {
      return {!operand.data, {}, operand.valid};
    }
    return {!operand.valid, {}, builder_.boolean(true)};
  }

  SqlValue emit_term(const Expr& term, Use use) {
    return use == Use::Value ? emit(term)
                             : SqlValue{emit_condition(term), {}, builder_.boolean(true)};
  }

  /// A guarded term that can trap or is costly runs only if the terms before it have not decided.
  [[gnu::noinline]] SqlValue emit_connective(bool is_or, std::span<const ExprPtr> terms, Use use) {
    const size_t unguarded = count_unguarded(is_or, terms, use);
    const size_t group = (terms.size() + kLongestRun - 1) / kLongestRun;
    const Var outcome = builder_.variable(builder_.boolean(true));
    const Var complete = builder_.variable(builder_.boolean(true));
    Label done = builder_.label("decided");
    Val decided = builder_.boolean(false);
    Val all_valid = builder_.boolean(true);
    for (size_t i = 0; i < terms.size(); i += group) {
      if (i >= unguarded && decided.known() != 0 && (group > 1 || !needs_no_guard(terms[i]))) {
        builder_.jump_if(decided, done);
        decided = builder_.boolean(false);
      }
      const SqlValue term =
          group == 1
              ? emit_term(*terms[i], use)
              : emit_connective(is_or, terms.subspan(i, std::min(group, terms.size() - i)), use);
      decided = decided | (term.valid & (is_or ? term.data : !term.data));
      all_valid = all_valid & term.valid;
    }
    outcome.set(decided);
    complete.set(all_valid);
    builder_.place(done);
    decided = outcome.get();
    return {is_or ? decided : !decided,
            {},
            all_valid.known() == 1 ? all_valid : decided | complete.get()};
  }

  [[gnu::noinline]] SqlValue emit_in(const Expr& expr) {
    const Type& type = expr.args[0]->type;
    const SqlValue value = emit(*expr.args[0]);
    std::vector<const Value*> constants;
    Val found = builder_.boolean(false);
    Val all_valid = builder_.boolean(true);
    for (const ExprPtr& arg : std::span(expr.args).subspan(1)) {
      if (arg->kind != ExprKind::Constant) {
        const SqlValue member = emit(*arg);
        found = found |
                (member.valid & emit_comparison(builder_, CompareOp::Equal, type, value, member));
        all_valid = all_valid & member.valid;
      } else if (arg->constant.is_null()) {
        all_valid = builder_.boolean(false);
      } else {
        constants.push_back(&arg->constant);
      }
    }
    found = found | emit_membership(value, type, constants);
    return {found, {}, value.valid & (found | all_valid)};
  }

  /// CASE takes the value after its first true condition, and COALESCE its first valid value.
  [[gnu::noinline]] SqlValue choose_by_selects(const Expr& expr) {
    const size_t stride = expr.kind == ExprKind::Case ? 2 : 1;
    std::vector<SqlValue> values = {
        emit_term(*expr.args[0], stride == 2 ? Use::Condition : Use::Value)};
    std::ranges::move(emit_all(std::span(expr.args).subspan(1)), std::back_inserter(values));
    SqlValue& result = values.back();
    for (size_t end = values.size() - 1; end > 0; end -= stride) {
      SqlValue& choice = values[end - 1];
      const Val taken = stride == 2 ? is_true(values[end - 2])
                                    : std::exchange(choice.valid, builder_.boolean(true));
      result = select_value(taken, choice, result);
    }
    return result;
  }

  [[gnu::noinline]] SqlValue choose_by_branches(const Expr& expr) {
    SqlVariable result(builder_, expr.type);
    Label done = builder_.label("chosen");
    for (size_t i = 0; i + 1 < expr.args.size(); ++i) {
      Label next = builder_.label("otherwise");
      SqlValue value;
      if (expr.kind == ExprKind::Case) {
        builder_.jump_if(!emit_condition(*expr.args[i]), next);
        value = emit(*expr.args[++i]);
      } else {
        value = emit(*expr.args[i]);
        builder_.jump_if(!std::exchange(value.valid, builder_.boolean(true)), next);
      }
      result.set(value);
      builder_.jump(done);
      builder_.place(next);
    }
    result.set(emit(*expr.args.back()));
    builder_.place(done);
    return result.get();
  }

  const ExprScope& scope_;
  Builder& builder_;
  CallEmitter calls_;
  /// Those whose bodies are being written, each with its name.
  using Lambda = std::pair<uint32_t, ListItem>;
  std::vector<Lambda> lambdas_;
};

}  // namespace

SqlValue emit_expr(const ExprScope& scope, const Expr& expr) {
  return Emitter(scope).emit(expr);
}

Val emit_condition(const ExprScope& scope, const Expr& expr) {
  return Emitter(scope).emit_condition(expr);
}

}  // namespace tenon::codegen
