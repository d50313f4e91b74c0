// The kernels that fold rows into the states of aggregates.

#include "binder/call_site.h"
#include "codegen/expr/operations.h"
#include "codegen/expr/values.h"
#include "codegen/ir/module.h"
#include "codegen/summary/fold_writer.h"
#include "common/held_bytes.h"
#include "functions/native.h"

namespace tenon::codegen {
namespace {

bool hold_bytes(CallContext* context, HeldBytes* held, const char* bytes, uint64_t size) {
  try {
    held->assign(context->arena, {bytes, size});
    return true;
  } catch (...) {
    functions::run_out_of_memory(*context);
    return false;
  }
}

/// Writes what one row, or another state, does to a Folded.
class StateWriter {
 public:
  StateWriter(FoldWriter& kernel, const Expr& call, Val state)
      : kernel_(kernel),
        builder_(kernel.builder()),
        call_(call),
        aggregate_(*call.function->aggregate),
        state_(state) {}

  /// `passes` says whether the row passes the filter.
  void add_row(std::span<const SqlValue> arguments, Val passes) {
    for (const SqlValue& argument : arguments.subspan(aggregate_.takes_null ? 1 : 0)) {
      passes = passes & argument.valid;
    }
    if (aggregate_.fold == Fold::Count) {
      add_count(passes.resize(Kind::I64));
      return;
    }
    const auto fold = [&] {
      if (aggregate_.fold == Fold::Native) {
        call_native(arguments);
      } else if (aggregate_.fold == Fold::Sum) {
        add_to_sum(widened(arguments[0].data), builder_.i64(1),
                   arguments[0].data.kind() == Kind::I128);
      } else {
        keep(arguments);
      }
    };
    builder_.when(passes, fold, Odds::Likely);
  }

  void add_state(Val other) {
    const Val count = builder_.load(Kind::I64, other);
    if (aggregate_.fold == Fold::Count) {
      add_count(count);
    } else if (aggregate_.fold == Fold::Sum) {
      add_to_sum(builder_.load(type(0).is_floating() ? Kind::F64 : Kind::I128, value_in(other)),
                 count, true);
    } else {
      builder_.when(count != 0, [&] { keep(std::array{load(type(0), other)}); });
    }
  }

 private:
  const Type& type(size_t argument) const { return call_.args[argument]->type; }
  static Val value_in(Val state) { return state + offsetof(Folded, value); }
  Val context() { return kernel_.argument(Kind::Ptr, offsetof(runtime::FoldCall, context)); }

  Val widened(Val value) const {
    return type(0).is_floating() ? value : extend(value, Kind::I128, sign_of(type(0)));
  }

  void add_count(Val more) { builder_.store(state_, builder_.load(Kind::I64, state_) + more); }

  /// It would take 2^64 rows for values of 64 bits to overflow.
  void add_to_sum(Val value, Val count, bool may_overflow) {
    const Val before = builder_.load(value.kind(), value_in(state_));
    if (may_overflow && value.kind() == Kind::I128) {
      const Overflowing sum = checked_add(before, value, Sign::Signed);
      kernel_.fail_if(sum.overflowed);
      builder_.store(value_in(state_), sum.value);
    } else {
      builder_.store(value_in(state_), before + value);
    }
    add_count(count);
  }

  SqlValue load(const Type& held, Val state) {
    const Val value = value_in(state);
    const Val size =
        held.is_bytes()
            ? builder_.load(Kind::I32, value + offsetof(HeldBytes, size)).resize(Kind::I64)
            : Val();
    return {builder_.load(kind_of(held.storage()), value), size, builder_.boolean(true)};
  }

  void store(Val state, const SqlValue& value) {
    builder_.store(state, builder_.select(value.valid, builder_.i64(1), Folded::kKeptNull));
    if (value.size) {
      kernel_.fail_if(!builder_.call("hold_bytes", hold_bytes, context(), value_in(state),
                                     value.data, value.size));
    } else {
      builder_.store(value_in(state), value.data);
    }
  }

  /// For the folds whose state is a value of the argument's type.
  void keep(std::span<const SqlValue> arguments) {
    const Fold fold = aggregate_.fold;
    const Val is_empty = builder_.load(Kind::I64, state_) == 0;
    if (fold == Fold::BitAnd || fold == Fold::BitOr || fold == Fold::BitXor) {
      const Val next = arguments[0].data;
      const Val kept = load(type(0), state_).data;
      const Val bits = fold == Fold::BitAnd  ? builder_.select(is_empty, next, kept & next)
                       : fold == Fold::BitOr ? kept | next
                                             : kept ^ next;
      store(state_, {bits, {}, builder_.boolean(true)});
      return;
    }
    const size_t last = arguments.size() - 1;
    const Val compared = state_ + (last * sizeof(Folded));
    Val replaces = fold == Fold::Last ? builder_.boolean(true) : is_empty;
    if (fold != Fold::First && fold != Fold::Last) {
      const CompareOp op =
          fold == Fold::Least || fold == Fold::OfLeast ? CompareOp::Less : CompareOp::Greater;
      replaces = replaces | emit_comparison(builder_, op, type(last), arguments[last],
                                            load(type(last), compared));
    }
    builder_.when(replaces, [&] {
      for (size_t index = 0; index < arguments.size(); ++index) {
        store(state_ + (index * sizeof(Folded)), arguments[index]);
      }
    });
  }

  void call_native(std::span<const SqlValue> arguments) {
    const CallSite* site = builder_.module().keep(std::make_shared<CallSite>(site_of(call_)));
    const Val data = builder_.scratch((call_.args.size() + 1) * sizeof(Datum));
    if (aggregate_.takes_null) {
      builder_.store(data + (call_.args.size() * sizeof(Datum)),
                     arguments[0].valid.resize(Kind::I64));
    }
    for (size_t index = 0; index < arguments.size(); ++index) {
      store_datum(data + (index * sizeof(Datum)), arguments[index]);
    }
    kernel_.fail_if(!builder_.call("fold." + std::string(call_.function->name()), aggregate_.add,
                                   context(), builder_.pointer(site), state_, data));
  }

  FoldWriter& kernel_;
  Builder& builder_;
  const Expr& call_;
  const Aggregate& aggregate_;
  Val state_;
};

}  // namespace

void write_folds(FoldWriter& kernel, std::span<const FoldedState> states, size_t stride) {
  kernel.for_each_tuple([&](Val tuple) {
    const Val row = kernel.row_of(tuple);
    const Val group = kernel.group_address(kernel.group_of(tuple), stride);
    for (const FoldedState& state : states) {
      std::vector<SqlValue> arguments;
      arguments.reserve(state.arguments.size());
      for (const size_t column : state.arguments) {
        arguments.push_back(kernel.read(column, state.call->args[arguments.size()]->type, row));
      }
      Val passes = kernel.builder().boolean(true);
      if (state.filter) {
        const SqlValue condition = kernel.read(*state.filter, TypeId::Boolean, row);
        passes = condition.valid & condition.data;
      }
      StateWriter(kernel, *state.call, group + state.offset).add_row(arguments, passes);
    }
  });
  kernel.finish();
}

void write_merge(FoldWriter& kernel, const Expr& call, size_t stride) {
  kernel.for_each_tuple([&](Val tuple) {
    StateWriter(kernel, call, kernel.group_address(kernel.group_of(tuple), stride))
        .add_state(kernel.group_address(kernel.row_of(tuple), stride));
  });
  kernel.finish();
}

}  // namespace tenon::codegen
