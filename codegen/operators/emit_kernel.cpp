#include <algorithm>
#include <ranges>

#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"
#include "runtime/abi/frame.h"

namespace tenon::codegen {
namespace {

using plan::JoinKind;
using runtime::Call;
using runtime::ProbeScratch;
using runtime::Spread;
using runtime::Status;

/// After this many pairs the kernel returns, even with nothing, so that a run can be cancelled.
constexpr uint32_t kPairsForACall = 1 << 20;
constexpr uint32_t kLanes = 8;

/// Writes the resumable walk over the rows of each tuple's key. Its cursor is Call::position,
/// Call::row and Call::fan_out.
class EmitWriter {
 public:
  EmitWriter(KernelWriter& kernel, const ProbeShape& shape)
      : kernel_(kernel),
        builder_(kernel.builder()),
        shape_(shape),
        join_(shape.join),
        layout_(kernel.scope().layouts[shape.join.side].code.layout),
        tuple_(builder_.variable(
            kernel.argument(Kind::I32, offsetof(Call, position)).resize(Kind::I64))),
        row_(builder_.variable(kernel.argument(Kind::I32, offsetof(Call, row)))),
        fan_out_(builder_.variable(kernel.argument(Kind::I64, offsetof(Call, fan_out)))),
        best_(builder_.variable(kernel.argument(Kind::I32, offsetof(Call, best_row)))),
        produced_(counter()),
        matched_(counter()),
        unmatched_(counter()),
        widest_(counter()),
        pairs_(counter()) {}

  void write() {
    Label next_tuple = builder_.label("tuple");
    Label walk = builder_.label("walk");
    Label tuple_done = builder_.label("tuple_done");
    Label leave = builder_.label("leave");
    kernel_.set_stop_label(leave);
    builder_.jump_if(row_.get() != 0, walk);

    builder_.place(next_tuple);
    builder_.jump_if(tuple_.get() == kernel_.position(), leave, Odds::Unlikely);
    kernel_.enter_tuple(tuple_.get());
    row_.set(0);
    pause_if(produced_.get() == capacity());
    fan_out_.set(0);
    row_.set(first_row());
    builder_.jump_if(row_.get() == 0, tuple_done);

    builder_.place(walk);
    kernel_.enter_tuple(tuple_.get());
    pause_if(produced_.get() == capacity());
    if (shape_.access.spread == Spread::Adjacent && join_.residuals.empty() &&
        join_.pick == bound::Pick::All) {
      produce_run();
    } else {
      visit_row(tuple_done);
    }
    builder_.jump_if(row_.get() != 0, walk);

    builder_.place(tuple_done);
    finish_tuple();
    builder_.jump(next_tuple);

    builder_.place(leave);
    write_results();
  }

 private:
  Var counter() { return builder_.variable(builder_.i64(0)); }
  Val capacity() { return kernel_.argument(Kind::I32, offsetof(Call, capacity)).resize(Kind::I64); }
  Val range_matches() { return kernel_.argument(Kind::Ptr, offsetof(Call, range_matches)); }

  /// A miss that is diagnosed must meet the row that fails it.
  bool is_by_time() const { return join_.nearness && !join_.diagnosed; }

  void pause_if(Val condition) {
    builder_.when(condition, [&] { kernel_.stop(Status::Full); }, Odds::Unlikely);
  }

  Val first_row() {
    const Val head =
        builder_.load_at(Kind::I32, kernel_.scratch(offsetof(ProbeScratch, heads)), tuple_.get());
    if (is_by_time()) {
      const plan::Nearness& near = *join_.nearness;
      return builder_.call("first_near_time", runtime::first_near_time, kernel_.table(join_.side),
                           head, kernel_.evaluate(*near.time).data, builder_.i64(near.before),
                           builder_.i64(near.after), range_matches());
    }
    if (shape_.access.spread == Spread::NestedNetworks) {
      return builder_.call("first_in_network", runtime::first_in_network, kernel_.table(join_.side),
                           head, range_matches());
    }
    if (shape_.access.spread == Spread::LiveRanges) {
      return builder_.call("first_in_live_range", runtime::first_in_live_range,
                           kernel_.table(join_.side), kernel_.scratch(0), tuple_.get(),
                           range_matches());
    }
    if (shape_.access.spread != Spread::OverlappingRanges) {
      return head;
    }
    const Val highs =
        kernel_.scratch(offsetof(ProbeScratch, points) + sizeof(ProbeScratch::points[0]));
    return builder_.call("first_in_range", runtime::first_in_range, kernel_.table(join_.side), head,
                         builder_.load_at(Kind::I64, highs, tuple_.get()), range_matches());
  }

  Val row_after(Val number, Val row) {
    if (shape_.access.spread == Spread::Adjacent) {
      return builder_.select(
          (builder_.load(Kind::I8, row + layout_.flags) & runtime::kFollowing) != 0, number + 1, 0);
    }
    if (shape_.access.spread == Spread::Linked && !is_by_time()) {
      return builder_.load(Kind::I32, row + layout_.link);
    }
    return builder_.call("next_in_range", runtime::next_in_range, range_matches());
  }

  /// Writes the pair, which counts only if `wanted`.
  void produce(Val number, Val wanted) {
    builder_.store_at(kernel_.argument(Kind::Ptr, offsetof(Call, parents)), produced_.get(),
                      tuple_.get().resize(Kind::I32));
    builder_.store_at(kernel_.argument(Kind::Ptr, offsetof(Call, matches)), produced_.get(),
                      number);
    produced_.set(produced_.get() + wanted.resize(Kind::I64));
  }

  /// Where every row matches, up to kLanes pairs are written at once, with no branch on how many.
  void produce_run() {
    const Val number = row_.get();
    const Val row = kernel_.row_address(join_.side, number);
    const Val following =
        (builder_.load(Kind::I8, row + layout_.flags) & runtime::kFollowing).resize(Kind::I64);
    const auto least = [&](Val left, Operand right) {
      return builder_.select(left < right, left, right);
    };
    const Val count = least(least(following + 1, kLanes), capacity() - produced_.get());
    builder_.prefetch(row + ((count - 1) * layout_.stride));

    const Val steps = builder_.at_entry([&] {
      return builder_.load_vector(Kind::I32, kLanes, builder_.pointer(runtime::kInOrder.data()));
    });
    const Val place = produced_.get() * sizeof(uint32_t);
    builder_.store(kernel_.argument(Kind::Ptr, offsetof(Call, parents)) + place,
                   builder_.splat(tuple_.get().resize(Kind::I32), kLanes));
    builder_.store(kernel_.argument(Kind::Ptr, offsetof(Call, matches)) + place,
                   builder_.splat(number, kLanes) + steps);
    produced_.set(produced_.get() + count);
    fan_out_.set(fan_out_.get() + count);
    row_.set(builder_.select(count <= following, number + count.resize(Kind::I32), 0));
  }

  void visit_row(Label tuple_done) {
    if (!join_.residuals.empty() || !join_.order.empty()) {
      pairs_.set(pairs_.get() + 1);
      pause_if(pairs_.get() == kPairsForACall);
    }
    const auto has_strings = [](const plan::Conjunct& each) {
      return computes_strings(*each.expr);
    };
    if (std::ranges::any_of(join_.residuals, has_strings) || !join_.order.empty()) {
      pause_if(kernel_.has_many_strings());
    }
    const Val number = row_.get();
    const Val row = kernel_.row_address(join_.side, number);
    kernel_.enter_row(join_.side, row);
    const Val passes = test_residuals(kernel_, shape_, tuple_.get());
    fan_out_.set(fan_out_.get() + passes.resize(Kind::I64));

    if (join_.kind == JoinKind::Semi || join_.kind == JoinKind::Anti) {
      builder_.jump_if(passes, tuple_done);
    } else if (stops_at_first_match(join_)) {
      produce(number, passes);
      builder_.jump_if(passes, tuple_done);
    } else if (!join_.order.empty()) {
      builder_.when(passes, [&] { keep_if_best(number); });
    } else {
      if (shape_.max_fan_out) {
        builder_.when(
            builder_.i64(*shape_.max_fan_out) < fan_out_.get(),
            [&] { kernel_.stop(Status::FanOut); }, Odds::Unlikely);
      }
      produce(number, passes);
    }
    row_.set(row_after(number, row));
  }

  SqlValue order_value(const bound::OrderKey& key, Val number) {
    kernel_.enter_row(join_.side, kernel_.row_address(join_.side, number));
    return kernel_.evaluate(*key.value);
  }

  /// Of rows that tie, the first stays. However many pass, they count as one match.
  void keep_if_best(Val number) {
    const Val best = builder_.select(fan_out_.get() == 1, number, best_.get());
    Val is_better = builder_.boolean(false);
    for (const bound::OrderKey& key : std::views::reverse(join_.order)) {
      const SqlValue own = order_value(key, number);
      const SqlValue other = order_value(key, best);
      const Type& type = key.value->type;
      const CompareOp op = key.direction.descending ? CompareOp::Greater : CompareOp::Less;
      const Val by_nulls = key.direction.nulls_first ? other.valid : own.valid;
      const Val is_before = builder_.select(
          own.valid & other.valid, emit_comparison(builder_, op, type, own, other), by_nulls);
      is_better = builder_.select(same_value(type, own, other), is_better, is_before);
    }
    best_.set(builder_.select(is_better, number, best));
    fan_out_.set(1);
  }

  void finish_tuple() {
    const Val fan_out = fan_out_.get();
    const Val missed = fan_out == 0;
    if (!join_.order.empty()) {
      produce(best_.get(), !missed);
    }
    if (join_.kind != JoinKind::Inner) {
      produce(builder_.i32(0), join_.kind == JoinKind::Semi ? !missed : missed);
    }
    matched_.set(matched_.get() + fan_out);
    unmatched_.set(unmatched_.get() + missed.resize(Kind::I64));
    widest_.set(builder_.select(widest_.get() < fan_out, fan_out, widest_.get()));
    judge(kernel_, shape_, tuple_.get(), !missed, runtime::Verdict::Matched);
    judge(kernel_, shape_, tuple_.get(), missed, runtime::Verdict::NoRange);
    tuple_.set(tuple_.get() + 1);
  }

  void write_results() {
    kernel_.set_result(offsetof(Call, produced), produced_.get().resize(Kind::I32));
    kernel_.set_result(offsetof(Call, row), row_.get());
    kernel_.set_result(offsetof(Call, fan_out), fan_out_.get());
    kernel_.set_result(offsetof(Call, best_row), best_.get());
    kernel_.set_result(offsetof(Call, matched), matched_.get());
    kernel_.set_result(offsetof(Call, unmatched), unmatched_.get());
    kernel_.set_result(offsetof(Call, max_fan_out), widest_.get());
    kernel_.finish();
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const ProbeShape& shape_;
  const plan::Join& join_;
  const runtime::RowLayout& layout_;
  Var tuple_;
  Var row_;
  Var fan_out_;
  Var best_;
  Var produced_;
  Var matched_;
  Var unmatched_;
  Var widest_;
  Var pairs_;
};

}  // namespace

void write_emit(KernelWriter& kernel, const ProbeShape& shape) {
  EmitWriter(kernel, shape).write();
}

}  // namespace tenon::codegen
