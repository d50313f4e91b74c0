#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "binder/expr.h"
#include "functions/function.h"

/// What the files that implement binder/typing.h share.
namespace tenon::typing {

/// Measures the tree, and throws error[limit] if it is too deep or too large.
ExprPtr finish(Expr node);

bool is_null_constant(const Expr& expr);

/// Runs a native on a site whose arguments are all constant. Nothing if it traps.
std::optional<Value> fold(Native native, const CallSite& site);

/// Throws error[unsupported] if `expr` is a STRUCT, a LIST or the like.
void refuse_nested(const Expr& expr, std::string_view action, Span span);

/// The type that holds all of `values`. The first meets each of the others in turn.
Type type_of_all(std::span<const ExprPtr> values, std::string_view place, Span span);

ExprPtr make_coalesce(std::vector<ExprPtr> args, Span span);

/// Throws for a call that meets an overload which DuckDB has and the function table lacks.
void refuse_missing_overload(std::string_view name, std::span<const ExprPtr> args, Span span);

/// The same for a call of the aggregate of which `first` is the first overload.
void refuse_missing_aggregate(const Function& first, std::span<const ExprPtr> args, Span span);
/// A Call, or the expression around it that gives DuckDB's answer where the call alone would not.
ExprPtr with_corner_cases(ExprPtr call);

/// Throws the error for a name that is not in the function table.
[[noreturn]] void refuse_function(std::string_view name, Span span);

}  // namespace tenon::typing
