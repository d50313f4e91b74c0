#include "binder/resolve/unnests.h"

#include <algorithm>
#include <utility>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/typing.h"
#include "common/names.h"
#include "common/nested_type.h"

namespace tenon::resolve {
namespace {

bool asks_to_recur(const ast::Expr& call, std::span<const ExprPtr> args) {
  if (args.size() < 2) {
    return false;
  }
  const ast::Expr& option = *call.args.back();
  const ExprPtr value = make_condition(args.back());
  if (args.size() > 2 || option.kind != ast::ExprKind::Named ||
      !same_name(option.text, "recursive") || value->kind != ExprKind::Constant) {
    refuse("an option of unnest other than recursive := true", option.span);
  }
  return !value->constant.is_null() && value->constant.datum().as<bool>();
}

ExprPtr subscripts_of(std::span<const ExprPtr> args, Span span) {
  const ExprPtr one = make_cast(make_number_literal("1", span), TypeId::BigInt, CastKind::Implicit);
  if (args.size() != 2 ||
      !same_expr(*make_cast(args[1], TypeId::BigInt, CastKind::Implicit), *one)) {
    refuse("generate_subscripts of a dimension other than 1", span);
  }
  const ExprPtr size = make_call("len", {make_list_argument(args[0], "generate_subscripts")}, span);
  return make_list_argument(make_call("generate_series", {one, size}, span), "generate_subscripts");
}

}  // namespace

bool is_unnest(const ast::Expr& expr) {
  return expr.kind == ast::ExprKind::Call &&
         (expr.text == "unnest" || expr.text == "unlist" || expr.text == "generate_subscripts" ||
          expr.text == "regexp_split_to_table");
}

ExprPtr Unnests::add(ExprPtr list, Span span) {
  forbid(reads_of(list));
  const bool holds_bare_nulls = element_of(list->type).id == TypeId::Null;
  list = make_result(std::move(list));
  auto same = std::ranges::find_if(unnest_.lists,
                                   [&](const ExprPtr& other) { return same_expr(*other, *list); });
  if (same == unnest_.lists.end()) {
    unnest_.columns.push_back(
        columns_.add(element_of(list->type), "unnest(" + to_sql(*list) + ")", span));
    same = unnest_.lists.insert(same, list);
  }
  if (has_flattened_ && unnest_.lists.size() > 1) {
    refuse("a recursive unnest of a list of lists beside another unnest", span);
  }
  return holds_bare_nulls ? make_null(TypeId::Null, span)
                          : presented(unnest_.columns[same - unnest_.lists.begin()]);
}

void Unnests::add_fields(const ExprPtr& whole, bool is_recursive) {
  for (const Field& field : whole->type.nested->children) {
    ExprPtr value = make_struct_field(whole, field.name, whole->span);
    if (is_recursive && is_struct(field.type)) {
      add_fields(value, true);
    } else {
      fields_.push_back({field.name, std::move(value)});
    }
  }
}

ExprPtr Unnests::bind(const ast::Expr& call, std::span<const ExprPtr> args) {
  if (call.text == "generate_subscripts") {
    return add(subscripts_of(args, call.span), call.span);
  }
  if (call.text == "regexp_split_to_table") {
    return add(
        make_list_argument(make_call("string_split_regex", {args.begin(), args.end()}, call.span),
                           call.text),
        call.span);
  }
  if (args.empty()) {
    fail(call.span, "unnest takes a list or a STRUCT");
  }
  const bool is_recursive = asks_to_recur(call, args);
  ExprPtr value = args[0];
  if (!is_struct(value->type)) {
    value = make_list_argument(std::move(value), call.text);
    while (is_recursive && is_list(element_of(value->type))) {
      value = make_list_argument(make_call("flatten", {value}, call.span), call.text);
      has_flattened_ = true;
    }
    value = add(std::move(value), call.span);
    if (!is_recursive || !is_struct(value->type)) {
      return value;
    }
  }
  if (&call != item_) {
    fail(call.span,
         "unnest of a STRUCT gives several columns, so it must be a whole item of the select list");
  }
  add_fields(value, is_recursive);
  return value;
}

void Unnests::forbid(const ColumnMap& reads) const {
  for (const ExprPtr& column : unnest_.columns) {
    if (reads.contains(column->column)) {
      fail_with_hint(column->span, "write it in FROM, or in the select list of a subquery",
                     "unnest comes after all else in its SELECT, so its items cannot be filtered, "
                     "grouped or unnested there");
    }
  }
}

bound::FromPtr Unnests::attach(const bound::FromPtr& from, const bound::ExprMap& map) {
  if (unnest_.lists.empty()) {
    return from;
  }
  const Span span = unnest_.columns[0]->span;
  bound::Unnest unnest = std::exchange(unnest_, {});
  std::ranges::transform(unnest.lists, unnest.lists.begin(), map);
  unnest.columns.push_back(columns_.add(TypeId::BigInt, "ordinality", span));
  return bound::make_unnest(from, std::move(unnest), span);
}

}  // namespace tenon::resolve
