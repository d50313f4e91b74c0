// Comparisons, connectives and conditionals.

#include <algorithm>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "binder/typing/coercion.h"
#include "binder/typing/node.h"
#include "common/nested_type.h"
#include "functions/casts.h"
#include "functions/items.h"

namespace tenon {
namespace {

using typing::Candidate;
using typing::Comparison;
using typing::type_of_all;

/// Casts every one of `args` to the type in which they are compared.
void cast_for_comparison(std::vector<ExprPtr>& args, Comparison kind, Span span) {
  for (const ExprPtr& arg : args) {
    typing::refuse_opaque(*arg, "comparing", span);
  }
  Candidate common(*args[0]);
  for (const ExprPtr& arg : std::span(args).subspan(1)) {
    const std::optional<Type> type = typing::comparison_type(common, Candidate(*arg), kind);
    const auto reaches = [&](const Type& from) {
      return from.id == TypeId::Null || find_cast(from, *type) != nullptr;
    };
    if (!type || !reaches(common.type) || !reaches(arg->type)) {
      throw Error(ErrorKind::Binder,
                  fmt::format("cannot compare {} with {}", common.type.name(), arg->type.name()),
                  span, "cast one side to the type of the other");
    }
    common = *type;
  }
  const Type type = typing::settled(map_leaves(common.type, typing::seen_type));
  const bool needs_key =
      type.nested && (kind == Comparison::Order || !functions::is_equal_by_bytes(type));
  for (ExprPtr& arg : args) {
    arg = make_cast(std::move(arg), type, CastKind::Implicit);
    arg = needs_key ? make_order_key(std::move(arg)) : std::move(arg);
  }
}

ExprPtr predicate(ExprKind kind, std::vector<ExprPtr> args, Span span, CompareOp op = {}) {
  return typing::finish(
      {.kind = kind, .type = TypeId::Boolean, .args = std::move(args), .span = span, .op = op});
}

/// `x = 1 OR x = 2 OR ...` as `x IN (1, 2, ...)`, which compiles to one lookup; or else null.
ExprPtr as_list(const std::vector<ExprPtr>& terms, Span span) {
  constexpr size_t kShortestList = 16;
  const auto is_member = [&](const ExprPtr& term) {
    return term->kind == ExprKind::Compare && term->op == CompareOp::Equal &&
           term->args[1]->kind == ExprKind::Constant &&
           same_expr(*term->args[0], *terms[0]->args[0]);
  };
  if (terms.size() < kShortestList || !std::ranges::all_of(terms, is_member)) {
    return nullptr;
  }
  std::vector<ExprPtr> args{terms[0]->args[0]};
  for (const ExprPtr& term : terms) {
    args.push_back(term->args[1]);
  }
  return predicate(ExprKind::In, std::move(args), span);
}

ExprPtr connective(ExprKind kind, std::vector<ExprPtr> args, Span span) {
  std::vector<ExprPtr> terms;
  for (ExprPtr& arg : args) {
    if (arg->kind == kind) {
      terms.insert(terms.end(), arg->args.begin(), arg->args.end());
    } else {
      terms.push_back(make_condition(std::move(arg)));
    }
  }
  if (terms.size() < 2) {
    return terms.empty() ? make_boolean(kind == ExprKind::And, span) : terms[0];
  }
  ExprPtr list = kind == ExprKind::Or ? as_list(terms, span) : nullptr;
  return list ? list : predicate(kind, std::move(terms), span);
}

}  // namespace

ExprPtr make_compare(CompareOp op, ExprPtr left, ExprPtr right, Span span) {
  const bool orders = op >= CompareOp::Less && op <= CompareOp::GreaterEqual;
  std::vector<ExprPtr> args{std::move(left), std::move(right)};
  cast_for_comparison(args, orders ? Comparison::Order : Comparison::Equality, span);
  return predicate(ExprKind::Compare, std::move(args), span, op);
}

ExprPtr make_identical(ExprPtr left, ExprPtr right) {
  const Span span = left->span;
  if (left->type.nested || left->type.id == TypeId::LooseJson) {
    typing::refuse_opaque(*left, "a subquery that is computed for each value of", span);
    return predicate(ExprKind::Compare, {std::move(left), std::move(right)}, span,
                     CompareOp::NotDistinct);
  }
  return make_compare(CompareOp::NotDistinct, std::move(left), std::move(right), span);
}

ExprPtr make_between(ExprPtr value, ExprPtr low, ExprPtr high, Span span) {
  std::vector<ExprPtr> args{std::move(value), std::move(low), std::move(high)};
  cast_for_comparison(args, Comparison::Order, span);
  return make_and({predicate(ExprKind::Compare, {args[0], args[1]}, span, CompareOp::GreaterEqual),
                   predicate(ExprKind::Compare, {args[0], args[2]}, span, CompareOp::LessEqual)},
                  span);
}

ExprPtr make_in(ExprPtr value, std::vector<ExprPtr> list, Span span) {
  list.insert(list.begin(), std::move(value));
  cast_for_comparison(list, Comparison::Equality, span);
  return predicate(ExprKind::In, std::move(list), span);
}

ExprPtr make_and(std::vector<ExprPtr> args, Span span) {
  return connective(ExprKind::And, std::move(args), span);
}

ExprPtr make_or(std::vector<ExprPtr> args, Span span) {
  return connective(ExprKind::Or, std::move(args), span);
}

ExprPtr make_not(ExprPtr operand, Span span) {
  return predicate(ExprKind::Not, {make_condition(std::move(operand))}, span);
}

ExprPtr make_is_null(ExprPtr operand, Span span) {
  return predicate(ExprKind::IsNull, {std::move(operand)}, span);
}

ExprPtr make_case(std::vector<ExprPtr> args, Span span) {
  std::vector<ExprPtr> results{args.back()};
  for (size_t then = 1; then < args.size(); then += 2) {
    results.push_back(args[then]);
  }
  store_if_alike(results);
  const Type type = type_of_all(results, "CASE", span);
  for (size_t i = 0; i < args.size(); ++i) {
    const bool is_last = i + 1 == args.size();
    args[i] = i % 2 == 0 && !is_last
                  ? make_condition(std::move(args[i]))
                  : make_cast(results[is_last ? 0 : (i / 2) + 1], type, CastKind::Implicit);
  }
  return presented(typing::finish(
      {.kind = ExprKind::Case, .type = type, .args = std::move(args), .span = span}));
}

ExprPtr typing::make_coalesce(std::vector<ExprPtr> args, Span span) {
  store_if_alike(args);
  const Type type = type_of_all(args, "COALESCE", span);
  for (ExprPtr& arg : args) {
    arg = make_cast(std::move(arg), type, CastKind::Implicit);
  }
  return presented(
      args.size() == 1
          ? args[0]
          : finish(
                {.kind = ExprKind::Coalesce, .type = type, .args = std::move(args), .span = span}));
}

Type typing::type_of_all(std::span<const ExprPtr> values, std::string_view place, Span span) {
  Candidate common(*values[0]);
  for (const ExprPtr& value : values.subspan(1)) {
    const std::optional<Type> type = wider_type(common, Candidate(*value));
    if (!type) {
      refuse_opaque(*value, "casting", span);
      throw Error(
          ErrorKind::Binder,
          fmt::format("cannot mix {} and {} in {}", common.type.name(), value->type.name(), place),
          span, "cast them to one type");
    }
    common = *type;
  }
  return common.type;
}

Type type_of_union(std::span<const ExprPtr> values) {
  Candidate common = Type();
  for (const ExprPtr& value : values) {
    const Candidate next = value->untyped ? Candidate(*value) : Candidate(value->type);
    if (const std::optional<Type> wider = typing::wider_type(common, next)) {
      const bool stays_open = next.untyped && (common.untyped || common.type.id == TypeId::Null);
      common = stays_open ? next : Candidate(*wider);
    } else if (common.type.id == TypeId::Varchar || next.type.id == TypeId::Varchar) {
      const TypeId other = common.type.id == TypeId::Varchar ? next.type.id : common.type.id;
      const bool outranks_text = other == TypeId::Uuid || other == TypeId::Blob;
      common = Type(outranks_text ? other : TypeId::Varchar);
    } else {
      common = *typing::comparison_type(common, next, Comparison::Equality);
    }
  }
  return common.type;
}

ExprPtr make_member_test(CompareOp op, ExprPtr value, ExprPtr member, Span span) {
  const std::optional<Type> type = typing::wider_type(Candidate(*value), Candidate(*member));
  if (!type) {
    typing::refuse_opaque(*value, "comparing", span);
    throw Error(ErrorKind::Binder,
                fmt::format("cannot compare {} with a subquery of {}", value->type.name(),
                            member->type.name()),
                span, "cast one side to the type of the other");
  }
  // Here DuckDB does not read JSON as the type that it meets.
  if (type->id == TypeId::Json) {
    value = make_cast(std::move(value), *type, CastKind::Implicit);
    member = make_cast(std::move(member), *type, CastKind::Implicit);
  }
  return make_compare(op, std::move(value), std::move(member), span);
}

ExprPtr make_key(ExprPtr value, std::string_view action) {
  typing::refuse_opaque(*value, action, value->span);
  value = make_result(std::move(value));
  if (has_part(value->type, [](const Type& part) { return part.id == TypeId::LooseJson; })) {
    const Type seen = map_leaves(value->type, typing::seen_type);
    value = make_cast(std::move(value), seen, CastKind::Implicit);
  }
  const bool has_several_forms = value->type.nested && !functions::is_equal_by_bytes(value->type);
  return has_several_forms ? make_order_key(std::move(value)) : value;
}

ExprPtr make_order_key(ExprPtr value) {
  const Span span = value->span;
  typing::refuse_opaque(*value, "ordering by", span);
  const Type type = typing::settled(map_leaves(value->type, typing::seen_type));
  value = make_cast(std::move(value), type, CastKind::Implicit);
  return type.nested ? make_call("order_key", {std::move(value)}, span) : value;
}

Type common_type(std::span<const ExprPtr> cells, Span span) {
  // Starting from NULL makes the first literal keep its own type.
  std::vector<ExprPtr> values{make_null()};
  values.insert(values.end(), cells.begin(), cells.end());
  return typing::settled(type_of_all(values, "a column of VALUES", span));
}

}  // namespace tenon
