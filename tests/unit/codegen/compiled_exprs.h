#pragma once

#include <expected>
#include <string>
#include <vector>

#include "binder/binder.h"
#include "codegen/expr/values.h"
#include "codegen/jit/jit.h"
#include "functions/function.h"

namespace tenon::codegen::expr_test {

/// `expression` over `columns`, whose ColumnIds are their positions.
inline ExprPtr bind_expr(const std::string& columns, const std::string& expression) {
  const std::string sql = "CREATE TABLE t (" + columns + "); SELECT " + expression + " FROM t";
  return bind_script(sql).select.outputs[0].value;
}

/// Writes a function that evaluates `expr` on one row of Datums.
inline void emit_row_function(Module& module, const std::string& name, const Expr& expr) {
  Builder builder(module, name, Kind::I8, {Kind::Ptr, Kind::Ptr, Kind::Ptr, Kind::Ptr});
  const auto read_column = [&](const Expr& column) {
    SqlValue value =
        load_datum(builder.parameter(1) + (column.column * sizeof(Datum)), column.type);
    value.valid = builder.load(Kind::Bool, builder.parameter(2) + column.column);
    return value;
  };
  const auto on_trap = [&] {
    builder.ret(builder.constant(Kind::I8, static_cast<int>(Outcome::Trap)));
  };
  const SqlValue value = emit_expr({builder, builder.parameter(0), read_column, on_trap}, expr);
  store_datum(builder.parameter(3), value);
  builder.ret(value.valid.resize(Kind::I8));
}

inline std::string ir_of(const Expr& expr) {
  Module module;
  emit_row_function(module, "row", expr);
  return llvm_text(module);
}

/// Expressions compiled together.
class CompiledExprs {
 public:
  /// A value, or the message of a trap.
  using Result = std::expected<Value, std::string>;

  explicit CompiledExprs(std::vector<ExprPtr> exprs) : exprs_(std::move(exprs)) {
    Module module;
    for (size_t i = 0; i < exprs_.size(); ++i) {
      emit_row_function(module, "row" + std::to_string(i), *exprs_[i]);
    }
    code_ = std::make_unique<Code>(module);
    for (size_t i = 0; i < exprs_.size(); ++i) {
      functions_.push_back(code_->find<RowFunction>("row" + std::to_string(i)));
    }
  }

  /// Bit `i` of `hidden` makes column `i` NULL, and leaves its value behind the NULL.
  Result run(size_t index, const std::vector<Value>& row, unsigned hidden = 0) const {
    std::vector<Datum> values;
    std::vector<uint8_t> valid;
    for (const Value& value : row) {
      valid.push_back(!value.is_null() && (hidden >> values.size()) % 2 == 0);
      values.push_back(value.datum());
    }
    CallContext context;
    Datum result;
    switch (functions_[index](&context, values.data(), valid.data(), &result)) {
      case Outcome::Value:
        return Value(exprs_[index]->type, result);
      case Outcome::Null:
        return Value(exprs_[index]->type);
      default:
        return std::unexpected(context.trap_reason);
    }
  }

 private:
  using RowFunction = Outcome (*)(CallContext*, const Datum*, const uint8_t*, Datum*);

  std::vector<ExprPtr> exprs_;
  std::unique_ptr<Code> code_;
  std::vector<RowFunction> functions_;
};

}  // namespace tenon::codegen::expr_test
