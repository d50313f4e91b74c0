#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "binder/expr.h"

/// Makes expressions by DuckDB's rules for types. Each function adds the implicit casts, and
/// throws error[binder], error[unsupported] or error[limit] at `span` where there is no such node.
namespace tenon {

/// While it lives, each TIMESTAMPTZ that this thread makes is of `zone`, which may change.
class ZoneScope {
 public:
  explicit ZoneScope(const Zone* const& zone);
  ZoneScope(const ZoneScope&) = delete;
  ZoneScope& operator=(const ZoneScope&) = delete;
  ~ZoneScope();

 private:
  const Zone* const* outer_;
};

ExprPtr make_constant(Value value, Span span = {});
ExprPtr make_null(Type type = TypeId::Null, Span span = {});
ExprPtr make_boolean(bool value, Span span = {});
/// `text` is a number as written, with a leading minus if it has one.
ExprPtr make_number_literal(std::string_view text, Span span);
ExprPtr make_string_literal(std::string_view text, Span span);
ExprPtr make_parameter(std::string_view text, Span span);
ExprPtr make_column(ColumnId column, Type type, std::string label, Span span = {},
                    bool untyped = false);

enum class CastKind { Explicit, Try, Implicit };
/// Gives `operand` itself if it has the type, and a Constant for a Constant whose cast succeeds.
ExprPtr make_cast(ExprPtr operand, const Type& type, CastKind kind, Span span = {});
ExprPtr make_try(ExprPtr operand, Span span = {});

/// A function or an operator, by DuckDB's name for it in lower case: `+`, `||`, `~~`, `!~~*`,
/// `like_escape`, `date_part`, `to_days`. Also takes `nullif`, `if`, `ifnull` and `coalesce`.
/// Refuses DuckDB's functions that tenon lacks, as error[unsupported].
ExprPtr make_call(std::string_view name, std::vector<ExprPtr> args, Span span = {});

bool is_aggregate(std::string_view name);
/// A Call that is never evaluated as an expression. See bound::AggregateCall.
ExprPtr make_aggregate(std::string_view name, std::vector<ExprPtr> args, Span span = {});
/// `value` as something to group or partition by. `action` is as in `grouping by`. A nested value
/// whose equals may have other bytes, as 0.0 and -0.0 do, becomes its order key.
ExprPtr make_key(ExprPtr value, std::string_view action);
/// Something that sorts as `value` does.
ExprPtr make_order_key(ExprPtr value);

ExprPtr make_compare(CompareOp op, ExprPtr left, ExprPtr right, Span span = {});
/// Whether two values of one type would fall into one group if they were not made keys first.
ExprPtr make_identical(ExprPtr left, ExprPtr right);
ExprPtr make_between(ExprPtr value, ExprPtr low, ExprPtr high, Span span = {});
ExprPtr make_in(ExprPtr value, std::vector<ExprPtr> list, Span span = {});
ExprPtr make_and(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_or(std::vector<ExprPtr> args, Span span = {});
ExprPtr make_not(ExprPtr operand, Span span = {});
ExprPtr make_is_null(ExprPtr operand, Span span = {});
/// WHEN and THEN in pairs, then ELSE.
ExprPtr make_case(std::vector<ExprPtr> args, Span span = {});

/// `operand` as the BOOLEAN of a WHERE or an ON.
ExprPtr make_condition(ExprPtr operand);
/// `operand` as a column of a select list: no longer a literal, and a bare NULL is an INTEGER.
ExprPtr make_result(ExprPtr operand);
/// The type of a column of VALUES that holds `cells`.
Type common_type(std::span<const ExprPtr> cells, Span span);

/// The type of a column of a set operation. Null if all of `values` are bare NULLs.
Type type_of_union(std::span<const ExprPtr> values);
/// `value op member`, where `member` is a column of a subquery.
ExprPtr make_member_test(CompareOp op, ExprPtr value, ExprPtr member, Span span);

/// `node` with other arguments of the same types.
ExprPtr with_args(const Expr& node, std::vector<ExprPtr> args);

}  // namespace tenon
