#include "codegen/expr/calls.h"

#include <string>

#include "binder/call_site.h"
#include "codegen/expr/trap_message.h"
#include "codegen/expr/values.h"
#include "codegen/ir/module.h"
#include "common/nested_type.h"
#include "functions/casts.h"
#include "functions/native.h"

namespace tenon::codegen {
namespace {

std::optional<Datum> read_field(const functions::Call& call, std::string_view encoded) {
  return struct_field(*call.type(0).nested, encoded, *call.prepared<uint32_t>());
}

CallSite field_site(const Expr& expr) {
  return {.arguments = {argument_of(*expr.args[0])},
          .result = expr.type,
          .traps = false,
          .prepared = std::make_shared<uint32_t>(expr.field)};
}

bool has_failed(const CallContext* context) {
  return context->has_failed;
}

Val all_valid(Builder& builder, std::span<const SqlValue> args) {
  Val valid = builder.boolean(true);
  for (const SqlValue& arg : args) {
    valid = valid & arg.valid;
  }
  return valid;
}

size_t count_slots(std::span<const SqlValue> args, NullRule rule) {
  return args.size() * (rule == NullRule::Sees ? 2 : 1);
}

std::string symbol_for(const Expr& expr) {
  if (expr.kind == ExprKind::Call) {
    return "native." + std::string(expr.function->name());
  }
  return expr.kind == ExprKind::StructField ? "native.field" : "native.cast";
}

size_t bytes_of(const CallSite& site) {
  size_t bytes = sizeof(CallSite);
  for (const Argument& argument : site.arguments) {
    const bool has_text = argument.constant && argument.constant->type().is_bytes();
    bytes += sizeof(Argument) + (has_text ? argument.constant->datum().bytes().size() : 0);
  }
  return bytes;
}

}  // namespace

SqlValue CallEmitter::apply(const Expr& expr, std::span<const SqlValue> args) {
  if (expr.kind == ExprKind::StructField) {
    return call_native(expr, field_site(expr), functions::ThunkOf<read_field>::run, args);
  }
  const bool is_call = expr.kind == ExprKind::Call;
  const Inline operation = is_call ? expr.function->operation : Inline::None;
  const bool is_respelled = !is_call && expr.type.is_bytes() && expr.args[0]->type.is_bytes() &&
                            cast_changes_nothing(expr.args[0]->type, expr.type);
  if (operation == Inline::Identity || is_respelled) {
    return args[0];
  }
  if (operation == Inline::Greatest || operation == Inline::Least) {
    return emit_extreme(operation, expr.type, args);
  }
  if ((!is_call || expr.function->is_null_for_null()) && all_valid(builder_, args).known() == 0) {
    return null_value(builder_, expr.type);
  }
  CallSite site = site_of(expr);
  if (const auto computed =
          is_call ? emit_operation(operation, site, args) : emit_cast(site, args[0].data)) {
    return finish_inline(expr, site, args, *computed);
  }
  const Native native = is_call ? expr.function->native : find_cast(expr.args[0]->type, expr.type);
  return call_native(expr, std::move(site), native, args);
}

SqlValue CallEmitter::finish_inline(const Expr& expr, const CallSite& site,
                                    std::span<const SqlValue> args, const Computed& computed) {
  Val valid = all_valid(builder_, args);
  if (site.traps && expr.kind == ExprKind::TryCast) {
    valid = valid & !computed.fails;
  } else if (site.traps && handler_ != nullptr) {
    builder_.jump_if(valid & computed.fails, handler_, Odds::Unlikely);
  } else if (site.traps) {
    const char* reason =
        expr.kind == ExprKind::Call ? functions::kOverflow : functions::kOutOfRange;
    builder_.when(
        valid & computed.fails, [&] { raise(expr, spill(args, NullRule::Strict), reason); },
        Odds::Unlikely);
  }
  return {computed.data, {}, computed.is_null ? valid & !computed.is_null : valid};
}

SqlValue CallEmitter::call_native(const Expr& expr, CallSite site, Native native,
                                  std::span<const SqlValue> args) {
  // JSON has a null of its own.
  const bool keeps_values = expr.kind == ExprKind::Cast && !expr.args[0]->type.is_json();
  const NullRule rule = expr.kind == ExprKind::Call ? expr.function->nulls
                        : keeps_values              ? NullRule::Strict
                                                    : NullRule::MayBeNull;
  const bool traps = site.traps;
  builder_.module().memory().take(bytes_of(site));
  const CallSite* kept = builder_.module().keep(std::make_shared<CallSite>(std::move(site)));
  const Val runs = rule >= NullRule::Skips ? builder_.boolean(true) : all_valid(builder_, args);
  const Val arguments = spill(args, rule);
  const Val result = arguments + (count_slots(args, rule) * sizeof(Datum));
  store_datum(result, null_value(builder_, expr.type));
  // Not a variable: promoting thousands of those to registers takes quadratic time.
  const Val gave_value = result + sizeof(Datum);
  if (rule != NullRule::Strict) {
    builder_.store(gave_value, builder_.boolean(false));
  }
  builder_.when(
      runs,
      [&] {
        const Val outcome = builder_.call(symbol_for(expr), native, scope_.context,
                                          builder_.pointer(kept), arguments, result);
        builder_.when(
            outcome == Outcome::Trap, [&] { handle_native_trap(expr, traps, arguments); },
            Odds::Unlikely);
        if (rule != NullRule::Strict) {
          builder_.store(gave_value, outcome == Outcome::Value);
        }
      },
      Odds::Likely);
  SqlValue value = load_datum(result, expr.type);
  value.valid = rule == NullRule::Strict ? runs : builder_.load(Kind::Bool, gave_value);
  return value;
}

/// Falls through only for a TryCast.
void CallEmitter::handle_native_trap(const Expr& expr, bool traps, Val arguments) {
  if (!traps) {
    // Only lack of memory leads here, and its message is complete.
    scope_.on_trap();
    return;
  }
  if (handler_ == nullptr && expr.kind != ExprKind::TryCast) {
    raise(expr, arguments, nullptr);
    return;
  }
  builder_.when(builder_.call("has_failed", has_failed, scope_.context), scope_.on_trap,
                Odds::Unlikely);
  if (expr.kind != ExprKind::TryCast) {
    builder_.jump(handler_);
  }
}

void CallEmitter::raise(const Expr& expr, Val arguments, const char* reason) {
  const Expr* kept = builder_.module().keep(std::make_shared<Expr>(expr));
  builder_.call("word_trap", word_trap, scope_.context, builder_.pointer(kept), arguments,
                builder_.pointer(reason));
  scope_.on_trap();
}

Val CallEmitter::spill(std::span<const SqlValue> args, NullRule rule) {
  const size_t slots = count_slots(args, rule);
  Val& memory = scratch_[slots];
  if (memory.raw == nullptr) {
    memory = builder_.scratch((slots + 2) * sizeof(Datum));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    SqlValue arg = args[i];
    if (rule == NullRule::Skips) {
      arg.size = builder_.select(arg.valid, arg.size, kNullSize);
    } else if (rule == NullRule::Sees) {
      builder_.store(memory + ((args.size() + i) * sizeof(Datum)), arg.valid.resize(Kind::I64));
    }
    store_datum(memory + (i * sizeof(Datum)), arg);
  }
  return memory;
}

}  // namespace tenon::codegen
