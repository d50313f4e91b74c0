#include "binder/expr_facts.h"
#include "codegen/operators/key_arrays.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"

namespace tenon::codegen {
namespace {

using runtime::ProbeScratch;
using runtime::TableView;
using runtime::VersionCursor;
using runtime::VersionSpan;

/// The ASOF search. Versions are numbered so that those that pass the inequality come first, and
/// the last of them is the nearest.
class VersionSearch {
 public:
  VersionSearch(KernelWriter& kernel, const ProbeShape& shape)
      : kernel_(kernel),
        builder_(kernel.builder()),
        shape_(shape),
        join_(shape.join),
        code_(kernel.scope().layouts[shape.join.side].code),
        type_(join_.asof->probe->type),
        is_changing_(kernel.scope().plan.sides[join_.side].is_changing()),
        remembers_matches_(!is_changing_ && join_.residuals.empty() && has_exact_order(type_)) {}

  void write() {
    const bool may_merge = remembers_matches_ && runtime::is_signed_word(type_) &&
                           !code_.order->forward && !join_.diagnosed &&
                           find_trap(*join_.asof->probe) == nullptr &&
                           !computes_strings(*join_.asof->probe);
    builder_.when(may_merge ? !merge() : builder_.boolean(true), [&] { search_each(); });
  }

 private:
  Val merge() {
    const Expr& time = *join_.asof->probe;
    const std::optional<size_t> column = kernel_.scope().driving_column(time);
    const size_t spare = join_.keys.size();
    const KeyArray times =
        column && type_.storage() == Storage::Int64
            ? line_up_column(kernel_, *column, type_, spare)
            : line_up_widened(kernel_, time, spare, offsetof(ProbeScratch, points));
    return builder_.call("merge_versions", runtime::merge_versions, kernel_.scratch(0),
                         times.address, kernel_.tuple_count());
  }

  void search_each() {
    const Val heads = kernel_.scratch(offsetof(ProbeScratch, heads));
    const Val cursors = builder_.load(Kind::Ptr, kernel_.scratch(offsetof(ProbeScratch, cursors)));
    kernel_.for_each_tuple([&](Val tuple) {
      const Val head = builder_.load_at(Kind::I32, heads, tuple);
      match_ = builder_.variable(builder_.i32(0));
      Label done = builder_.label("picked");
      builder_.jump_if(head == 0, done);
      time_ = kernel_.evaluate(*join_.asof->probe);
      builder_.jump_if(!time_.valid, done, Odds::Unlikely);

      group_ = group_of(head);
      cursor_ = cursors +
                ((group_ & (ProbeScratch::kCursors - 1)).resize(Kind::I64) * sizeof(VersionCursor));
      if (remembers_matches_) {
        recall_match(done);
      }
      search(tuple, done);
      builder_.place(done);
      builder_.store_at(heads, tuple, match_.get());
      judge(kernel_, shape_, tuple, match_.get() == 0, runtime::Verdict::NoVersion);
    });
  }

  Val group_of(Val head) {
    if (shape_.access.finder == runtime::Finder::Direct) {
      return head - 1;
    }
    return builder_.load(Kind::I32, kernel_.row_address(join_.side, head) + code_.layout.link);
  }

  Val least(Val left, Val right) { return builder_.select(left < right, left, right); }
  Val row_of(Val version) {
    return builder_.load_at(Kind::I32, rows_,
                            code_.order->forward ? count_ - 1 - version : version);
  }
  SqlValue time_of(Val version) {
    return kernel_.stored_field(join_.side, code_.order->time_field,
                                kernel_.row_address(join_.side, row_of(version)));
  }
  /// A number that rises as versions are numbered.
  Val rank_of(const SqlValue& time) {
    return code_.order->forward ? !order_of(type_, time) : order_of(type_, time);
  }

  /// Input in time order mostly has the match that its key had last.
  void recall_match(Label done) {
    const auto member = [&](Kind kind, size_t offset) {
      return builder_.load(kind, cursor_ + offset);
    };
    Label forgotten = builder_.label("search");
    builder_.jump_if(member(Kind::I32, offsetof(VersionCursor, group)) != group_ + 1, forgotten,
                     Odds::Unlikely);
    const Val distance = rank_of(time_) - member(Kind::I64, offsetof(VersionCursor, first));
    builder_.jump_if(member(Kind::I64, offsetof(VersionCursor, width)) < distance, forgotten);
    match_.set(member(Kind::I32, offsetof(VersionCursor, row)));
    builder_.jump(done);
    builder_.place(forgotten);
  }

  void remember_match(Val passed) {
    const int strict = code_.order->strict ? 1 : 0;
    const Val nearest = builder_.select(passed == 0, passed, passed - 1);
    const Val first = builder_.select(passed != 0, rank_of(time_of(nearest)) + strict, INT64_MIN);
    const Val last = builder_.select(
        passed != count_, rank_of(time_of(least(passed, count_ - 1))) + (strict - 1), INT64_MAX);
    match_.set(builder_.select(passed != 0, row_of(nearest), 0));
    builder_.store(cursor_ + offsetof(VersionCursor, first), first);
    builder_.store(cursor_ + offsetof(VersionCursor, width), last - first);
    builder_.store(cursor_ + offsetof(VersionCursor, group), group_ + 1);
    builder_.store(cursor_ + offsetof(VersionCursor, row), match_.get());
  }

  /// Starts where the key's last search ended and tries the neighbours next, so input in time order
  /// takes two steps; then it bisects.
  Val count_passing() {
    const Var low = builder_.variable(builder_.i32(0));
    const Var high = builder_.variable(count_);
    const auto narrow = [&](Val middle) {
      const Val passes = emit_comparison(builder_, join_.asof->op, type_, time_, time_of(middle));
      low.set(builder_.select(passes, middle + 1, low.get()));
      high.set(builder_.select(passes, high.get(), middle));
      return passes;
    };
    const Val hint = cursor_ + offsetof(VersionCursor, passed);
    const Val rises = narrow(least(builder_.load(Kind::I32, hint), count_ - 1));
    const Var near_steps = builder_.variable(builder_.i32(3));
    const auto step = [&] {
      const Val neighbour = builder_.select(rises, low.get(), high.get() - 1);
      near_steps.set(near_steps.get() - 1);
      narrow(builder_.select(signed_less(near_steps.get(), 0), (low.get() + high.get()) >> 1,
                             neighbour));
    };
    builder_.loop_while([&] { return low.get() < high.get(); }, step);
    builder_.store(hint, low.get());
    // The next search will read a version that no probe has yet.
    builder_.prefetch(kernel_.row_address(join_.side, row_of(least(low.get() + 1, count_ - 1))));
    return low.get();
  }

  void search(Val tuple, Label done) {
    const Val spans = kernel_.table_member(join_.side, Kind::Ptr, offsetof(TableView, versions));
    const Val span = spans + (group_.resize(Kind::I64) * sizeof(VersionSpan));
    rows_ = builder_.load(Kind::Ptr, span + offsetof(VersionSpan, rows)) +
            kernel_.table_member(join_.side, Kind::I64, offsetof(TableView, origin));
    count_ = builder_.load(Kind::I32, span + offsetof(VersionSpan, count));
    const Var remaining = builder_.variable(count_passing());
    if (remembers_matches_) {
      remember_match(remaining.get());
      return;
    }
    const auto try_nearest = [&] {
      remaining.set(remaining.get() - 1);
      try_row(tuple, row_of(remaining.get()), done);
    };
    builder_.loop_while([&] { return remaining.get() != 0; }, try_nearest);
  }

  void try_row(Val tuple, Val number, Label done) {
    const Val row = kernel_.row_address(join_.side, number);
    if (is_changing_) {
      const Val was_dropped =
          (builder_.load(Kind::I8, row + code_.layout.flags) & runtime::kMarked) != 0;
      builder_.when(was_dropped, [&] { kernel_.stop(runtime::Status::Late); }, Odds::Unlikely);
    }
    kernel_.enter_row(join_.side, row);
    builder_.when(test_residuals(kernel_, shape_, tuple), [&] {
      match_.set(number);
      builder_.jump(done);
    });
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const ProbeShape& shape_;
  const plan::Join& join_;
  const runtime::SideCode& code_;
  Type type_;
  bool is_changing_;
  bool remembers_matches_;

  // Of the current tuple.
  Var match_;
  SqlValue time_;
  Val group_;
  Val cursor_;
  Val rows_;
  Val count_;
};

}  // namespace

void write_version_search(KernelWriter& kernel, const ProbeShape& shape) {
  VersionSearch(kernel, shape).write();
}

}  // namespace tenon::codegen
