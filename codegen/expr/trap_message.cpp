#include "codegen/expr/trap_message.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "functions/function.h"
#include "functions/utf8.h"

namespace tenon::codegen {
namespace {

constexpr int64_t kLongestShown = 200;

std::string shortened(const std::string& text) {
  const std::string_view kept = utf8::prefix(text, kLongestShown);
  return kept.size() == text.size() ? text : std::string(kept) + "...";
}

std::string describe_argument(const Expr& argument, Datum value) {
  if (argument.type.is_bytes() && !argument.type.nested) {
    value.high = std::min<uint64_t>(value.high, 8 * kLongestShown);
  }
  return shortened(to_sql(argument)) + " = " +
         shortened(to_sql(*make_constant(Value(argument.type, value))));
}

}  // namespace

void word_trap(CallContext* context, const Expr* expr, const Datum* arguments,
               const char* reason) noexcept {
  if (context->has_failed) {
    return;
  }
  try {
    std::vector<std::string> values;
    for (size_t i = 0; i < expr->args.size(); ++i) {
      if (expr->args[i]->kind == ExprKind::Constant) {
        continue;
      }
      const bool is_null = expr->kind == ExprKind::Call &&
                           expr->function->nulls == NullRule::Sees &&
                           arguments[expr->args.size() + i].low == 0;
      std::string value = is_null ? shortened(to_sql(*expr->args[i])) + " IS NULL"
                                  : describe_argument(*expr->args[i], arguments[i]);
      if (!std::ranges::contains(values, value)) {
        values.push_back(std::move(value));
      }
    }
    context->trap_reason =
        fmt::format("{} failed{}{}: {}", shortened(to_sql(*expr)), values.empty() ? "" : " where ",
                    fmt::join(values, " and "), reason != nullptr ? reason : context->trap_reason);
  } catch (...) {
    context->has_failed = true;
    context->trap_reason = "out of memory";
  }
}

}  // namespace tenon::codegen
