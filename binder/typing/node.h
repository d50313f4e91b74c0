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

Type in_script_zone(const Type& type);

bool is_null_constant(const Expr& expr);

/// Runs a native on a site whose arguments are all constant. Nothing if it traps.
std::optional<Value> fold(Native native, const CallSite& site);

/// Throws error[unsupported] if `expr` holds a value that tenon can only pass on.
void refuse_opaque(const Expr& expr, std::string_view action, Span span);

/// VARCHAR for LOOSE_JSON, TIME for a time of Arrow's, and else `type`.
Type seen_type(const Type& type);
/// `type` with INTEGER for each part that only bare NULLs have had.
Type settled(const Type& type);

/// The type that holds all of `values`. The first meets each of the others in turn.
Type type_of_all(std::span<const ExprPtr> values, std::string_view place, Span span);

ExprPtr make_coalesce(std::vector<ExprPtr> args, Span span);

/// The overload of `name` in the function table that `args` choose.
ExprPtr call_function(std::string_view name, std::vector<ExprPtr> args, Span span);
/// The same, for a function whose result only its caller can tell.
ExprPtr call_as(std::string_view name, std::vector<ExprPtr> args, const Type& result, Span span);
/// `abs(VARCHAR)`
std::string describe_call(std::string_view name, std::span<const ExprPtr> args);

/// A Call, or the expression around it that gives DuckDB's answer where the call alone would not.
ExprPtr with_corner_cases(ExprPtr call);

/// Throws the error for a name that is not in the function table.
[[noreturn]] void refuse_function(std::string_view name, Span span);

}  // namespace tenon::typing
