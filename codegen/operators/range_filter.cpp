#include "codegen/operators/range_filter.h"

#include <algorithm>

#include "runtime/abi/range_filter.h"

namespace tenon::codegen {
namespace {

/// Both ends are included.
struct ColumnRange {
  const Expr* column = nullptr;
  Int128 least = INT64_MIN;
  Int128 most = INT64_MAX;

  /// Says whether the condition is one more bound on the column.
  bool narrow_by(const TupleScope& scope, const Expr& condition) {
    if (condition.kind != ExprKind::Compare) {
      return false;
    }
    const Expr& left = *condition.args[0];
    const Expr& right = *condition.args[1];
    if (!scope.driving_column(left) || !runtime::is_signed_word(left.type) ||
        (column != nullptr && scope.driving_column(left) != scope.driving_column(*column)) ||
        right.kind != ExprKind::Constant || right.constant.is_null() || right.type != left.type) {
      return false;
    }
    column = &left;
    const Datum bound = right.constant.datum();
    return narrow_to(condition.op, left.type.storage() == Storage::Int32 ? bound.as<int32_t>()
                                                                         : bound.as<int64_t>());
  }

  bool narrow_to(CompareOp op, Int128 bound) {
    using enum CompareOp;
    const bool is_upper = op == Equal || op == Less || op == LessEqual;
    const bool is_lower = op == Equal || op == Greater || op == GreaterEqual;
    if (is_upper) {
      most = std::min(most, op == Less ? bound - 1 : bound);
    }
    if (is_lower) {
      least = std::max(least, op == Greater ? bound + 1 : bound);
    }
    return is_upper || is_lower;
  }
};

}  // namespace

bool write_range_filter(KernelWriter& kernel, std::span<const plan::Step> filters) {
  ColumnRange range;
  const auto narrows = [&](const plan::Step& step) {
    const plan::Conjunct& conjunct = std::get<plan::Filter>(step).conjunct;
    return conjunct.clause != plan::Clause::Select &&
           range.narrow_by(kernel.scope(), *conjunct.expr);
  };
  if (!std::ranges::all_of(filters, narrows)) {
    return false;
  }
  Builder& builder = kernel.builder();
  const Type& type = range.column->type;
  const bool is_narrow = type.storage() == Storage::Int32;
  const Int128 least = std::max<Int128>(range.least, is_narrow ? INT32_MIN : INT64_MIN);
  const Int128 most = std::min<Int128>(range.most, is_narrow ? INT32_MAX : INT64_MAX);
  Val produced = builder.i32(0);
  if (least <= most) {
    const Val column = kernel.column_view(*kernel.scope().driving_column(*range.column));
    produced =
        builder.call("list_in_range",
                     is_narrow ? runtime::list_in_range<int32_t> : runtime::list_in_range<int64_t>,
                     column, kernel.row_numbers(0), kernel.tuple_count(),
                     builder.constant(Kind::I64, least), builder.constant(Kind::I64, most),
                     kernel.argument(Kind::Ptr, offsetof(runtime::Call, parents)));
  }
  kernel.set_result(offsetof(runtime::Call, produced), produced);
  kernel.finish();
  return true;
}

}  // namespace tenon::codegen
