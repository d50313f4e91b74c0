// Reading the columns of plan::Source::as_given. Each batch says which layout it has, so the test
// of it in a loop always goes the same way.

#include "codegen/operators/kernel_writer.h"
#include "common/text/numbers.h"
#include "common/text_pool.h"

namespace tenon::codegen {
namespace {

using runtime::Call;
using runtime::ColumnView;

std::string name_in_table(const Expr& column, const plan::Source& source) {
  const std::string prefix = source.alias + '.';
  return column.label.substr(column.label.starts_with(prefix) ? prefix.size() : 0);
}

}  // namespace

/// In rows. A frame that keeps few rows of its window would fetch the wrong ones of the next.
Val KernelWriter::prefetch_distance() {
  constexpr uint32_t kFewTuples = runtime::kFrame / 8;
  const Val count = argument(Kind::I32, offsetof(Call, count));
  return builder_.at_entry(
      [&] { return builder_.select(count < kFewTuples, builder_.i64(0), runtime::kFrame); });
}

SqlValue KernelWriter::read_given_text(size_t column) {
  const auto member = [&](size_t offset) { return column_member(column, Kind::Ptr, offset); };
  const Val row = row_number(0);
  const Val valid = builder_.load_input_at(Kind::Bool, member(offsetof(ColumnView, valid)), row);
  const Val values = member(offsetof(ColumnView, values));
  const Var data = builder_.variable(values);
  const Var size = builder_.variable(builder_.i64(0));
  const auto from_view = [&] {
    const Val view = values + (row * sizeof(ArrowView));
    builder_.prefetch(view + (prefetch_distance() * sizeof(ArrowView)));
    size.set(builder_.select(valid, builder_.load(Kind::I32, view).resize(Kind::I64), 0));
    data.set(view + offsetof(ArrowView, prefix));
    builder_.when(!(size.get() <= ArrowView::kLongestInline), [&] {
      const Val text = builder_.call("follow_view", runtime::follow_view,
                                     argument(Kind::Ptr, offsetof(Call, context)),
                                     member(offsetof(ColumnView, pool)), view);
      const Val is_outside = text.reinterpret(Kind::I64) == 0;
      data.set(builder_.select(is_outside, view, text));
      size.set(builder_.select(is_outside, builder_.i64(0), size.get()));
    });
  };
  const auto from_offsets = [&] {
    const Val entry = builder_.load_input_at(Kind::I32, member(offsetof(ColumnView, codes)), row)
                          .resize(Kind::I64);
    const Val offsets = member(offsetof(ColumnView, offsets));
    const Val begin = builder_.load_input_at(Kind::I32, offsets, entry);
    data.set(values + begin);
    size.set((builder_.load_input_at(Kind::I32, offsets, entry + 1) - begin).resize(Kind::I64));
  };
  builder_.when_else(column_member(column, Kind::Bool, offsetof(ColumnView, is_wide)), from_view,
                     from_offsets);
  return {data.get(), size.get(), valid};
}

SqlValue KernelWriter::read_given_decimal(size_t column, const Expr& expr) {
  const Val row = row_number(0);
  const Val valid = builder_.load_input_at(
      Kind::Bool, column_member(column, Kind::Ptr, offsetof(ColumnView, valid)), row);
  const Val is_wide = column_member(column, Kind::Bool, offsetof(ColumnView, is_wide));
  const Val values = column_member(column, Kind::Ptr, offsetof(ColumnView, values));
  const Val word = builder_.select(is_wide, row * 2, row);
  const Val low = builder_.load_input_at(Kind::I64, values, word);
  builder_.when(is_wide, [&] {
    const Val place = values + (word * sizeof(int64_t));
    builder_.prefetch(place + (prefetch_distance() * sizeof(Int128)));
    const auto most = static_cast<int64_t>(kPowersOfTen[expr.type.width] - 1);
    const Val high = builder_.load_input_at(Kind::I64, values, word + 1);
    const Val fits = (high + (low >> 63) == 0) & (low + most <= 2 * most);
    const auto refuse = [&] {
      builder_.when(valid, [&] {
        const Field* field = builder_.module().keep(
            std::make_shared<Field>(name_in_table(expr, scope_.source), expr.type));
        builder_.call("refuse_decimal", runtime::refuse_decimal,
                      argument(Kind::Ptr, offsetof(Call, context)), builder_.pointer(field), place);
      });
    };
    builder_.when(!fits, refuse, Odds::Unlikely);
  });
  return {.data = low, .valid = valid};
}

}  // namespace tenon::codegen
