#include "codegen/operators/kernel_writer.h"

#include <algorithm>
#include <cctype>

#include "binder/expr_facts.h"
#include "codegen/operators/values.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

using runtime::Call;
using runtime::ColumnView;
using runtime::Status;

/// How far ahead in a column of strings a loop prefetches.
constexpr uint32_t kTextAhead = 4096;

bool reads_bytes(const Expr& expr) {
  return expr.type.is_bytes() || std::ranges::any_of(expr.args, [](const ExprPtr& argument) {
           return reads_bytes(*argument);
         });
}

}  // namespace

bool is_cheap(const Expr& expr) {
  constexpr uint32_t kHeaviestCheap = 32;
  return expr.weight <= kHeaviestCheap && !reads_bytes(expr) && find_trap(expr) == nullptr;
}

bool computes_strings(const Expr& expr) {
  const bool is_computed = expr.kind != ExprKind::Column && expr.kind != ExprKind::Constant;
  const auto is_bytes = [](const ExprPtr& each) { return each->type.is_bytes(); };
  // A function may use the arena for its own work, as ILIKE does.
  const bool is_call_on_strings =
      (expr.kind == ExprKind::Call && std::ranges::any_of(expr.args, is_bytes)) ||
      (!expr.args.empty() && expr.args[0]->type.is_json());
  return (is_computed && expr.type.is_bytes()) || is_call_on_strings ||
         std::ranges::any_of(expr.args,
                             [](const ExprPtr& each) { return computes_strings(*each); });
}

std::string Unit::unique_name(std::string_view job, const std::string& alias) {
  constexpr size_t kLongestAlias = 40;
  std::string name = std::string(job) + ".";
  for (const char letter : alias.substr(0, kLongestAlias)) {
    name += std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  }
  const int uses = ++uses_[name];
  return uses == 1 ? name : name + "." + std::to_string(uses);
}

std::shared_ptr<const Code> Unit::link(Tiering tiering) {
  if (bindings_.empty()) {
    return nullptr;
  }
  auto code = std::make_shared<const Code>(module_, tiering);
  for (const auto& bind : bindings_) {
    bind(*code);
  }
  return code;
}

TupleScope::TupleScope(const plan::Plan& plan, const std::vector<SideLayout>& layouts,
                       const plan::Pipeline& pipeline)
    : plan(plan), layouts(layouts), source(pipeline.source), definitions_(pipeline.definitions) {
  for (size_t index = 0; index < pipeline.source.columns.size(); ++index) {
    places_[pipeline.source.columns[index]] = {.index = index};
  }
  for (const size_t side : plan::sides_probed_by(plan, pipeline)) {
    for (const auto& [column, field] : layouts[side].field_of_stored) {
      places_[column] = {side, field};
    }
  }
  for (const plan::Step& step : pipeline.steps) {
    if (const auto* unnest = std::get_if<plan::Unnest>(&step)) {
      for (size_t index = 0; index < unnest->columns.size(); ++index) {
        places_[unnest->columns[index]->column] = {count_slots(), index};
      }
      ++unnests_;
    }
  }
}

const Expr& TupleScope::resolve(const Expr& expr) const {
  return expr.kind == ExprKind::Column && !places_.contains(expr.column)
             ? *definitions_.at(expr.column)
             : expr;  // NOLINT(bugprone-return-const-ref-from-parameter): nodes belong to the plan.
}

std::optional<size_t> TupleScope::driving_column(const Expr& expr) const {
  const Expr& resolved = resolve(expr);
  if (resolved.kind != ExprKind::Column || !places_.contains(resolved.column)) {
    return std::nullopt;
  }
  const auto [side, index] = place_of(resolved.column);
  return side || plan::is_as_given(source, index) ? std::nullopt : std::optional(index);
}

void TupleScope::add_sides_read(const Expr& expr, std::vector<bool>& sides) const {
  const Expr& resolved = resolve(expr);
  if (resolved.kind == ExprKind::Column) {
    if (const std::optional<size_t> side = place_of(resolved.column).side) {
      sides[*side] = true;
    }
  }
  for (const ExprPtr& argument : resolved.args) {
    add_sides_read(*argument, sides);
  }
}

KernelWriter::KernelWriter(Module& module, const std::string& name, const TupleScope& scope)
    : scope_(scope), builder_(module, name, Kind::I32, {Kind::Ptr}) {
  builder_.counts_rows_at(offsetof(Call, count));
  end_ = builder_.variable(argument(Kind::I32, offsetof(Call, count)).resize(Kind::I64));
  status_ = builder_.variable(builder_.i32(std::to_underlying(Status::Done)));
}

Val KernelWriter::argument(Kind kind, size_t offset) {
  return hoisted_.load(kind, builder_.parameter(0), offset);
}

Val KernelWriter::table(size_t side) {
  return hoisted_.load(Kind::Ptr, argument(Kind::Ptr, offsetof(Call, tables)),
                       side * sizeof(void*));
}

Val KernelWriter::table_member(size_t side, Kind kind, size_t offset) {
  return hoisted_.load(kind, table(side), offset);
}

void KernelWriter::set_result(size_t offset, Val value) {
  builder_.store(builder_.parameter(0) + offset, value);
}

Val KernelWriter::scratch(size_t offset) {
  return argument(Kind::Ptr, offsetof(Call, scratch)) + offset;
}

Val KernelWriter::value_array(size_t index) {
  return argument(Kind::Ptr, offsetof(Call, values)) + (index * sizeof(runtime::ValueArray));
}

Val KernelWriter::row_address(size_t side, Val row) {
  const Val rows = table_member(side, Kind::Ptr, offsetof(runtime::TableView, rows));
  return rows + (row.resize(Kind::I64) * scope_.layouts[side].code.layout.stride);
}

SqlValue KernelWriter::stored_field(size_t side, size_t field, Val address) {
  const runtime::RowLayout& layout = scope_.layouts[side].code.layout;
  const bool may_be_mapped =
      layout.fields[field].type.is_bytes() && !scope_.plan.sides[side].stream;
  return load_field(
      layout, field, address,
      may_be_mapped ? table_member(side, Kind::I64, offsetof(runtime::TableView, origin)) : Val());
}

Val KernelWriter::column_view(size_t column) {
  return argument(Kind::Ptr, offsetof(Call, columns)) + (column * sizeof(ColumnView));
}

void KernelWriter::enter_tuple(Val tuple) {
  tuple_ = tuple;
  entered_rows_.clear();
  prefetched_columns_.clear();
}

void KernelWriter::enter_row(size_t side, Val address) {
  entered_rows_[side] = address;
}

Val KernelWriter::row_numbers(size_t slot) {
  return hoisted_.load(Kind::Ptr, argument(Kind::Ptr, offsetof(Call, ids)), slot * sizeof(void*));
}

Val KernelWriter::row_number(size_t slot) {
  return builder_.load_input_at(Kind::I32, row_numbers(slot), tuple_).resize(Kind::I64);
}

void KernelWriter::touch_rows(size_t side) {
  builder_.call("touch_rows", runtime::touch_rows,
                table_member(side, Kind::Ptr, offsetof(runtime::TableView, rows)),
                builder_.i64(scope_.layouts[side].code.layout.stride), row_numbers(side + 1),
                tuple_count());
}

Val KernelWriter::column_member(size_t column, Kind kind, size_t offset) {
  return hoisted_.load(kind, argument(Kind::Ptr, offsetof(Call, columns)),
                       (column * sizeof(ColumnView)) + offset);
}

SqlValue KernelWriter::read_driving(size_t column, const Type& type) {
  const auto member = [&](size_t offset) { return column_member(column, Kind::Ptr, offset); };
  const auto prefetch_once = [&](Val address) {
    if (prefetched_columns_.insert(column).second) {
      builder_.prefetch(address);
    }
  };
  const Val row = row_number(0);
  const Val valid = builder_.load_input_at(Kind::Bool, member(offsetof(ColumnView, valid)), row);
  const Val values = member(offsetof(ColumnView, values));
  if (!type.is_bytes()) {
    // The next window, which the hardware is slow to fetch for a loop that skips rows.
    prefetch_once(values + ((row + runtime::kFrame) * size_of(type.storage())));
    return {.data = builder_.load_input_at(kind_of(type.storage()), values, row), .valid = valid};
  }
  const Val offsets = member(offsetof(ColumnView, offsets));
  const Val begin = builder_.load_input_at(Kind::I32, offsets, row);
  const Val end = builder_.load_input_at(Kind::I32, offsets, row + 1);
  prefetch_once(values + begin + kTextAhead);
  return {values + begin, (end - begin).resize(Kind::I64), valid};
}

SqlValue KernelWriter::read_column(const Expr& column) {
  if (const Expr& resolved = scope_.resolve(column); &resolved != &column) {
    return evaluate(resolved);
  }
  const auto [side, index] = scope_.place_of(column.column);
  if (!side && plan::is_as_given(scope_.source, index)) {
    return column.type.is_bytes() ? read_given_text(index) : read_given_decimal(index, column);
  }
  if (!side) {
    return read_driving(index, column.type);
  }
  if (scope_.is_item({side})) {
    const Val arrays = hoisted_.load(Kind::Ptr, argument(Kind::Ptr, offsetof(Call, items)),
                                     (*side - scope_.layouts.size()) * sizeof(void*));
    return load_element(column.type, arrays + (index * sizeof(runtime::ValueArray)),
                        row_number(*side + 1));
  }
  const auto entered = entered_rows_.find(*side);
  const Val row =
      entered != entered_rows_.end() ? entered->second : row_address(*side, row_number(*side + 1));
  return stored_field(*side, index, row);
}

ExprScope KernelWriter::expr_scope() {
  return {builder_, argument(Kind::Ptr, offsetof(Call, context)),
          [this](const Expr& column) { return read_column(column); },
          [this] { stop(Status::Trap); }};
}

SqlValue KernelWriter::evaluate(const Expr& expr) {
  computes_strings_ = computes_strings_ || computes_strings(expr);
  return emit_expr(expr_scope(), expr);
}

Val KernelWriter::holds(const Expr& condition) {
  computes_strings_ = computes_strings_ || computes_strings(condition);
  return emit_condition(expr_scope(), condition);
}

void KernelWriter::for_each_tuple(const std::function<void(Val)>& body) {
  stop_label_ = builder_.label("stopped");
  builder_.for_each(builder_.i64(0), end_.get(), [&](Val tuple) {
    enter_tuple(tuple);
    computes_strings_ = false;
    body(tuple);
    if (computes_strings_) {
      const auto pause = [&] {
        enter_tuple(tuple + 1);
        stop(Status::Full);
      };
      // After the last tuple it would hide the stop of an earlier loop.
      builder_.when(has_many_strings() & (tuple + 1 != end_.get()), pause, Odds::Unlikely);
    }
  });
  builder_.place(stop_label_);
}

Val KernelWriter::has_many_strings() {
  return builder_.call("has_many_strings", runtime::has_many_strings, builder_.parameter(0));
}

void KernelWriter::stop(Status status) {
  end_.set(tuple_);
  status_.set(status);
  builder_.jump(stop_label_);
}

void KernelWriter::finish() {
  set_result(offsetof(Call, position), end_.get().resize(Kind::I32));
  builder_.ret(status_.get());
}

}  // namespace tenon::codegen
