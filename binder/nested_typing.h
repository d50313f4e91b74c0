#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binder/expr.h"

/// As binder/typing.h, for structs, lists, maps and JSON.
namespace tenon {

/// SQL sees a LOOSE_JSON as VARCHAR, and one of Arrow's times as TIME. So wherever such a value
/// comes up it is put in a cast, and whatever only passes it on takes that cast off again.
ExprPtr presented(ExprPtr value);
ExprPtr as_stored(const ExprPtr& value);
/// Takes the casts off all of `values` if they would then have one type, NULLs aside.
void store_if_alike(std::span<ExprPtr> values);
/// `value` as a column of the query's result, in which no LOOSE_JSON is left.
ExprPtr make_output(const ExprPtr& value, bool writes_json);

/// The aggregate `call`, of `keys` from `make_key`, which it takes as they are.
ExprPtr make_keyed_aggregate(const Expr& call, std::vector<ExprPtr> keys);

ExprPtr make_struct(std::span<const std::string> names, std::vector<ExprPtr> values, Span span);
/// `operand.name`, of a STRUCT, a MAP or JSON.
ExprPtr make_struct_field(ExprPtr operand, std::string_view name, Span span = {});
ExprPtr make_subscript(ExprPtr operand, ExprPtr index, Span span);
/// `from_json` and its kin, with the type that the second argument spells.
ExprPtr make_json_reading(std::string_view name, std::vector<ExprPtr> args, const Type& type,
                          Span span);

/// `value` as the list that `function` takes.
ExprPtr make_list_argument(ExprPtr value, std::string_view function);
/// `kind` is Element or Place.
ExprPtr make_parameter(ExprKind kind, uint32_t lambda, const Expr& list, std::string name);
/// `kind` is Transform or Filter. `names` are those of its parameters, as they are shown.
ExprPtr make_lambda(ExprKind kind, uint32_t lambda, ExprPtr list, ExprPtr body, std::string names,
                    Span span);

}  // namespace tenon
