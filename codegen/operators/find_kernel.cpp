#include <algorithm>

#include "binder/expr_facts.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"

namespace tenon::codegen {
namespace {

using runtime::ProbeScratch;
using runtime::Spread;
using runtime::Verdict;

bool residuals_are_cheap(const ProbeShape& shape) {
  return !shape.join.diagnosed &&
         std::ranges::all_of(shape.join.residuals,
                             [](const plan::Conjunct& each) { return is_cheap(*each.expr); });
}

/// Narrows the heads that the key lookup left.
class FindWriter {
 public:
  FindWriter(KernelWriter& kernel, const ProbeShape& shape)
      : kernel_(kernel),
        builder_(kernel.builder()),
        shape_(shape),
        join_(shape.join),
        code_(kernel.scope().layouts[shape.join.side].code),
        heads_(kernel.scratch(offsetof(ProbeScratch, heads))) {}

  void write() {
    write_key_lookup(kernel_, shape_);
    const Spread spread = shape_.access.spread;
    if (spread >= Spread::DisjointRanges) {
      kernel_.for_each_tuple(
          [&](Val tuple) { join_.network ? store_address(tuple) : store_points(tuple); });
    }
    if (spread >= Spread::DisjointRanges && spread != Spread::LiveRanges) {
      locate_ranges();
    }
    if (needs_emit(join_, shape_.access)) {
      return;
    }
    if (spread == Spread::Versions) {
      write_version_search(kernel_, shape_);
    } else if (!join_.residuals.empty()) {
      kernel_.for_each_tuple([&](Val tuple) { test_only_row(tuple); });
    }
    if (join_.diagnosed) {
      kernel_.for_each_tuple(
          [&](Val tuple) { judge(kernel_, shape_, tuple, head_of(tuple) != 0, Verdict::Matched); });
    }
  }

 private:
  Val head_of(Val tuple) { return builder_.load_at(Kind::I32, heads_, tuple); }

  void test_only_row(Val tuple) {
    const Val head = head_of(tuple);
    // A cheap test runs on the miss row too, which changes nothing and saves a branch.
    builder_.when(residuals_are_cheap(shape_) ? builder_.boolean(true) : head != 0, [&] {
      kernel_.enter_row(join_.side, kernel_.row_address(join_.side, head));
      builder_.store_at(heads_, tuple,
                        builder_.select(test_residuals(kernel_, shape_, tuple), head, 0));
    });
  }

  void locate_ranges() {
    if (join_.network) {
      builder_.call("locate_networks", runtime::locate_networks, kernel_.table(join_.side),
                    kernel_.scratch(0), kernel_.tuple_count(),
                    builder_.boolean(!needs_emit(join_, shape_.access)));
    } else {
      builder_.call("locate_ranges", runtime::locate_ranges, kernel_.table(join_.side),
                    kernel_.scratch(0), kernel_.tuple_count());
    }
    if (join_.diagnosed) {
      kernel_.for_each_tuple(
          [&](Val tuple) { judge(kernel_, shape_, tuple, head_of(tuple) == 0, Verdict::NoRange); });
    }
  }

  void store_address(Val tuple) {
    const Val places = kernel_.scratch(offsetof(ProbeScratch, points));
    const Val sizes = places + sizeof(ProbeScratch::points[0]);
    const Expr& address = *join_.network->probe;
    builder_.store_at(sizes, tuple, builder_.i64(0));
    builder_.when(find_trap(address) != nullptr ? reaches_range(tuple) : builder_.boolean(true),
                  [&] {
                    const SqlValue value = zeroed_if_null(kernel_.evaluate(address));
                    builder_.store_at(places, tuple, value.data);
                    builder_.store_at(sizes, tuple, value.size);
                  });
  }

  /// A NULL point lies outside every bound but an open one.
  void store_points(Val tuple) {
    const plan::Range& range = *join_.range;
    const Val lows = kernel_.scratch(offsetof(ProbeScratch, points));
    const Val highs = lows + sizeof(ProbeScratch::points[0]);
    Label done = builder_.label("point_done");
    if (find_trap(*range.low.probe) != nullptr || find_trap(*range.high.probe) != nullptr) {
      builder_.store_at(lows, tuple, builder_.i64(INT64_MIN));
      builder_.store_at(highs, tuple, builder_.i64(INT64_MAX));
      builder_.jump_if(!reaches_range(tuple), done);
    }
    const SqlValue low = kernel_.evaluate(*range.low.probe);
    const SqlValue high = code_.bounds->one_point ? low : kernel_.evaluate(*range.high.probe);
    builder_.store_at(lows, tuple,
                      builder_.select(low.valid, order_of(range.low.probe->type, low), INT64_MIN));
    builder_.store_at(
        highs, tuple,
        builder_.select(high.valid, order_of(range.high.probe->type, high), INT64_MAX));
    builder_.place(done);
  }

  /// A point that can trap is computed only where its conjunct would be: for a key that is there,
  /// and after the safe residuals that read this tuple alone.
  Val reaches_range(Val tuple) {
    Val reaches = head_of(tuple) != 0;
    for (const plan::Conjunct& residual : join_.residuals) {
      std::vector<bool> read(kernel_.scope().count_slots());
      kernel_.scope().add_sides_read(*residual.expr, read);
      if (residual.trap == nullptr && !read[join_.side]) {
        reaches = reaches & kernel_.holds(*residual.expr);
      }
    }
    return reaches;
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const ProbeShape& shape_;
  const plan::Join& join_;
  const runtime::SideCode& code_;
  Val heads_;
};

}  // namespace

bool stops_at_first_match(const plan::Join& join) {
  return join.kind == plan::JoinKind::Semi || join.kind == plan::JoinKind::Anti ||
         join.pick == bound::Pick::Any || (join.pick == bound::Pick::First && join.order.empty());
}

bool needs_emit(const plan::Join& join, runtime::Access access) {
  const bool has_spans = access.spread == Spread::Adjacent || access.spread == Spread::Linked ||
                         access.spread == Spread::OverlappingRanges ||
                         access.spread == Spread::NestedNetworks;
  return access.spread == Spread::LiveRanges ||
         (has_spans && !(stops_at_first_match(join) && join.residuals.empty()));
}

void write_find(KernelWriter& kernel, const ProbeShape& shape) {
  FindWriter(kernel, shape).write();
  kernel.finish();
}

Val test_residuals(KernelWriter& kernel, const ProbeShape& shape, Val tuple) {
  Builder& builder = kernel.builder();
  const plan::Join& join = shape.join;
  if (join.residuals.empty() || residuals_are_cheap(shape)) {
    Val passes = builder.boolean(true);
    for (const plan::Conjunct& residual : join.residuals) {
      passes = passes & kernel.holds(*residual.expr);
    }
    return passes;
  }
  const Var passes = builder.variable(builder.boolean(false));
  Label done = builder.label("tested");
  for (uint32_t index = 0; index < join.residuals.size(); ++index) {
    const Val fails = !kernel.holds(*join.residuals[index].expr);
    judge(kernel, shape, tuple, fails,
          static_cast<Verdict>(std::to_underlying(Verdict::FirstResidual) + index));
    builder.jump_if(fails, done);
  }
  passes.set(1);
  builder.place(done);
  return passes.get();
}

void judge(KernelWriter& kernel, const ProbeShape& shape, Val tuple, Val condition,
           Verdict verdict) {
  if (!shape.join.diagnosed) {
    return;
  }
  Builder& builder = kernel.builder();
  const Val verdicts = kernel.scratch(offsetof(ProbeScratch, verdicts));
  const Val before = builder.load_at(Kind::I32, verdicts, tuple);
  // A match overrides the rows that failed before it.
  const Val applies =
      verdict == Verdict::Matched ? condition : condition & (before == Verdict::Untested);
  builder.store_at(verdicts, tuple,
                   builder.select(applies, before.like(std::to_underlying(verdict)), before));
}

}  // namespace tenon::codegen
