#include "binder/resolve/subqueries.h"

#include <algorithm>
#include <ranges>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/typing.h"

namespace tenon::resolve {
namespace {

using bound::JoinKind;
using bound::Pick;

bool gives_any(const bound::From& from, const ColumnMap& reads) {
  return std::ranges::any_of(bound::offered_ids(from),
                             [&](ColumnId id) { return reads.contains(id); });
}

void add_marker(bound::Select& select, std::string name = "found") {
  select.outputs.push_back({std::move(name), make_boolean(true)});
}

}  // namespace

std::shared_ptr<bound::Select> Subqueries::bind_select(const ast::Expr& expr, const Names& names,
                                                       size_t columns, size_t copies) const {
  const OuterScope outer{.scope = names.scope, .next = names.outer, .aliases = names.aliases};
  std::shared_ptr<bound::Select> select = nesting_.bind_query(*expr.query, &outer, copies);
  if (columns > 0 && select->outputs.size() != columns) {
    fail(expr.span, "this subquery gives {} columns, but must give {}", select->outputs.size(),
         columns);
  }
  select->outputs.resize(columns);
  // Without a LIMIT, no expression can tell the order of a subquery's rows.
  if (!select->is_limited()) {
    select->order.clear();
  }
  return select;
}

Subqueries::Side Subqueries::side_of(bound::SelectPtr select, Span span) const {
  bound::Subquery subquery{std::move(select)};
  std::vector<ExprPtr> columns = nesting_.add_columns(subquery);
  return {bound::make_from(std::move(subquery), span, "subquery"), std::move(columns)};
}

Subqueries::Side Subqueries::existence_of(const ast::Expr& expr, const Names& names) const {
  const std::shared_ptr<bound::Select> select = bind_select(expr, names, 0);
  select->order.clear();
  add_marker(*select);
  return side_of(select, expr.span);
}

/// Whether the side, which has a marker at this place, has a row for which `on` holds.
ExprPtr Subqueries::add_test(const Side& side, size_t marker, ExprPtr on) {
  joins_.push_back({.kind = JoinKind::Left,
                    .right = side.from,
                    .on = std::move(on),
                    .pick = Pick::Any,
                    .is_implied = true});
  return make_not(make_is_null(side.columns[marker], side.from->span), side.from->span);
}

/// True if a member compares so; else NULL if the value or a member is NULL and there is a member.
ExprPtr Subqueries::bind_any(const ast::Expr& expr, const Names& names) {
  const Span span = expr.span;
  const ExprPtr value = bind_expression(*expr.args[0], names, nesting_.budget);
  const std::shared_ptr<bound::Select> select = bind_select(expr, names, 1, 3);
  const bool is_bare_null = select->outputs[0].value->type.id == TypeId::Null;
  select->outputs[0].value = is_bare_null && value->type.id != TypeId::Null
                                 ? make_null(value->type)
                                 : make_result(select->outputs[0].value);
  for (const char* name : {"found", "has_null", "has_rows"}) {
    add_marker(*select, name);
  }

  const Side members = side_of(select, span);
  ExprPtr matches = add_test(
      members, 1, make_member_test(compare_op(expr.text), value, members.columns[0], span));
  const Side nulls = side_of(select, span);
  ExprPtr has_null = add_test(nulls, 2, make_is_null(nulls.columns[0], span));
  ExprPtr has_member = add_test(side_of(select, span), 3, nullptr);
  ExprPtr is_unknown = make_or(
      {std::move(has_null), make_and({make_is_null(value, span), std::move(has_member)}, span)},
      span);
  return make_case({std::move(matches), make_boolean(true), std::move(is_unknown),
                    make_null(TypeId::Boolean), make_boolean(false)},
                   span);
}

ExprPtr Subqueries::bind(const ast::Expr& expr, const Names& names) {
  if (expr.kind == ast::ExprKind::Exists) {
    return add_test(existence_of(expr, names), 0, nullptr);
  }
  if (expr.kind == ast::ExprKind::Any) {
    return bind_any(expr, names);
  }
  const std::shared_ptr<bound::Select> select = bind_select(expr, names, 1);
  const bool is_bare_null = select->outputs[0].value->type.id == TypeId::Null;
  select->outputs[0].value = as_stored(make_result(select->outputs[0].value));
  const Side side = side_of(select, expr.span);
  joins_.push_back(
      {.kind = JoinKind::Left, .right = side.from, .pick = Pick::Only, .is_implied = true});
  return is_bare_null ? make_null(TypeId::Null, expr.span) : presented(side.columns[0]);
}

bool Subqueries::is_filter(const ast::Expr& conjunct) {
  using Kind = ast::ExprKind;
  return conjunct.kind == Kind::Exists || conjunct.kind == Kind::Any ||
         (conjunct.kind == Kind::Not && conjunct.args[0]->kind == Kind::Exists);
}

bound::Join Subqueries::bind_filter(const ast::Expr& conjunct, const Names& names) {
  if (conjunct.kind != ast::ExprKind::Any) {
    const bool is_negated = conjunct.kind == ast::ExprKind::Not;
    return {.kind = is_negated ? JoinKind::Anti : JoinKind::Semi,
            .right = existence_of(is_negated ? *conjunct.args[0] : conjunct, names).from};
  }
  const bool is_row = conjunct.args[0]->kind == ast::ExprKind::Row && conjunct.text == "=";
  std::vector<ExprPtr> tests;
  for (const ast::ExprPtr& value : is_row ? conjunct.args[0]->args : conjunct.args) {
    tests.push_back(bind_expression(*value, names, nesting_.budget));
  }
  const std::shared_ptr<bound::Select> select = bind_select(conjunct, names, tests.size());
  for (size_t index = 0; index < tests.size(); ++index) {
    ExprPtr& member = select->outputs[index].value;
    member = make_result(member->type.id == TypeId::Null ? make_null(tests[index]->type) : member);
  }
  const Side side = side_of(select, conjunct.span);
  for (size_t index = 0; index < tests.size(); ++index) {
    tests[index] = make_member_test(compare_op(conjunct.text), tests[index], side.columns[index],
                                    conjunct.span);
  }
  return {
      .kind = JoinKind::Semi, .right = side.from, .on = bound::conjunction_of(std::move(tests))};
}

ColumnMap Subqueries::reads_of_join(const bound::Join& join) {
  ColumnMap reads = bound::outer_reads(join.right);
  add_reads(join.on, reads);
  for (const ColumnId own : bound::offered_ids(*join.right)) {
    reads.erase(own);
  }
  return reads;
}

ColumnMap Subqueries::with_indirect(ColumnMap reads) const {
  for (const bound::Join& join : std::views::reverse(joins_)) {
    if (gives_any(*join.right, reads)) {
      reads.merge(reads_of_join(join));
    }
  }
  return reads;
}

bound::FromPtr Subqueries::attach(bound::FromPtr from, const ColumnMap& reads,
                                  const bound::ExprMap& map) const {
  if (joins_.empty()) {
    return from;
  }
  const std::vector<ColumnId> present = bound::offered_ids(*from);
  ColumnMap missing = reads;
  std::vector<bound::Join> wanted;
  for (bound::Join join : std::views::reverse(joins_)) {
    std::ranges::for_each(present, [&](ColumnId id) { missing.erase(id); });
    if (gives_any(*join.right, missing)) {
      join.right = bound::map_deeply(join.right, map);
      join.on = join.on ? map(join.on) : nullptr;
      missing.merge(reads_of_join(join));
      wanted.push_back(std::move(join));
    }
  }
  for (bound::Join& join : std::views::reverse(wanted)) {
    const Span span = from->span;
    join.left = std::move(from);
    from = bound::make_from(std::move(join), span);
  }
  return from;
}

void Subqueries::attach_to_sides(bound::Join& join) const {
  const bound::FromPtr left = join.left;
  const bound::FromPtr right = join.right;
  for (const auto& [id, column] : joins_.empty() ? ColumnMap() : reads_of(join.on)) {
    const ColumnMap own = {{id, column}};
    const ColumnMap reads = with_indirect(own);
    if (gives_any(*left, reads) && gives_any(*right, reads)) {
      refuse("a subquery in ON that reads both sides of its join", join.on->span,
             "move it to WHERE");
    }
    bound::FromPtr& side = gives_any(*right, reads) ? join.right : join.left;
    side = attach(side, own);
  }
}

}  // namespace tenon::resolve
