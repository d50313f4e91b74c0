#include "binder/resolve/joins.h"

#include <unordered_set>

#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/typing.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

using bound::FromPtr;

FromPtr from_join(bound::Join join) {
  const Span span = {join.left->span.begin, join.right->span.end};
  return std::make_shared<bound::From>(bound::From{.node = std::move(join), .span = span});
}

bound::JoinKind kind_of(const ast::Join& join) {
  switch (join.kind) {
    case ast::JoinKind::Left:
      return bound::JoinKind::Left;
    case ast::JoinKind::Right:
      return bound::JoinKind::Right;
    case ast::JoinKind::Full:
      return bound::JoinKind::Full;
    case ast::JoinKind::Semi:
      return bound::JoinKind::Semi;
    case ast::JoinKind::Anti:
      return bound::JoinKind::Anti;
    default:
      return bound::JoinKind::Inner;
  }
}

bound::JoinForm form_of(const ast::Join& join) {
  return join.form == ast::JoinForm::Asof     ? bound::JoinForm::Asof
         : join.form == ast::JoinForm::Latest ? bound::JoinForm::Latest
                                              : bound::JoinForm::Plain;
}

bool keeps_right(const ast::Join& join) {
  return join.kind != ast::JoinKind::Semi && join.kind != ast::JoinKind::Anti;
}

/// The columns of USING, or those that NATURAL implies, without repeats.
std::vector<ast::Name> shared_names(const ast::Join& join, const Scope& left, const Scope& right) {
  std::vector<ast::Name> names = join.using_columns;
  if (join.natural) {
    for (std::string& name : left.column_names()) {
      if (right.has_column(name)) {
        names.push_back({std::move(name), join.span});
      }
    }
    if (names.empty()) {
      fail_with_hint(join.span, "write ON, or CROSS JOIN",
                     "the two sides of this NATURAL JOIN have no column in common");
    }
  }
  std::unordered_set<std::string> seen;
  std::erase_if(names,
                [&](const ast::Name& name) { return !seen.insert(lower_ascii(name.text)).second; });
  return names;
}

ColumnRef using_column(const ast::Name& name, const Scope& scope, std::string_view side) {
  const ColumnRef column = scope.find(name.text, name.span);
  if (!column) {
    fail_with_hint(name.span, suggest_name(name.text, scope.column_names()),
                   "column \"{}\" of USING does not exist on the {} side of the join", name.text,
                   side);
  }
  return column;
}

/// Gives the condition, and makes `scope`, which is the left side's, that of the join.
ExprPtr bind_using(const ast::Join& join, Scope& scope, const Scope& right) {
  const std::vector<ast::Name> names = shared_names(join, scope, right);
  std::vector<std::pair<ColumnRef, ColumnRef>> pairs;
  for (const ast::Name& name : names) {
    const ColumnRef first = using_column(name, scope, "left");
    pairs.emplace_back(first, using_column(name, right, "right"));
  }
  if (keeps_right(join)) {
    scope.append(right);
  }
  std::vector<ExprPtr> conjuncts;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto [first, second] = pairs[i];
    const Span span = names[i].span;
    scope.check_distinct(first, span);
    scope.merge(first, keeps_right(join) ? second : ColumnRef());
    if (join.kind == ast::JoinKind::Right) {
      scope.redefine_merged(second.name(), second.value(span));
    } else if (join.kind == ast::JoinKind::Full) {
      scope.redefine_merged(first.name(),
                            make_call("coalesce", {first.value(span), second.value(span)}, span));
    }
    const bool is_time = join.form == ast::JoinForm::Asof && i + 1 == names.size();
    conjuncts.push_back(make_compare(is_time ? CompareOp::GreaterEqual : CompareOp::Equal,
                                     first.value(span), second.value(span), span));
  }
  return conjuncts.size() == 1 ? conjuncts[0] : make_and(std::move(conjuncts), join.span);
}

FromPtr with_first(const FromPtr& first, const FromPtr& chain) {
  const auto* join = std::get_if<bound::Join>(&chain->node);
  if (join == nullptr) {
    return from_join({.left = first, .right = chain});
  }
  if (join->kind == bound::JoinKind::Right || join->kind == bound::JoinKind::Full) {
    refuse("a RIGHT or FULL JOIN that reads a table before a comma", chain->span);
  }
  bound::Join copy = *join;
  copy.left = with_first(first, join->left);
  return from_join(std::move(copy));
}

}  // namespace

void bind_join(const ast::Join& join, BoundSource& left, const BoundSource& right,
               const OuterScope* outer, Subqueries subqueries, Budget& budget) {
  bound::Join result{kind_of(join), form_of(join), left.from, right.from};
  if (result.form != bound::JoinForm::Plain && result.kind >= bound::JoinKind::Right) {
    refuse("an ASOF or LATEST join that is RIGHT or FULL", join.span);
  }
  if (join.natural || !join.using_columns.empty()) {
    result.on = bind_using(join, left.scope, right.scope);
  } else {
    // The right side of SEMI and ANTI can be named in ON alone.
    Scope copy = keeps_right(join) ? Scope() : left.scope;
    Scope& both = keeps_right(join) ? left.scope : copy;
    both.append(right.scope);
    if (join.on) {
      result.on =
          make_condition(bind_expression(*join.on, {&both, nullptr, outer, &subqueries}, budget));
      subqueries.attach_to_sides(result);
    }
  }
  left.from = from_join(std::move(result));
}

void splice_in_front(BoundSource& left, const BoundSource& right) {
  left.from = with_first(left.from, right.from);
  left.scope.append(right.scope);
}

}  // namespace tenon::resolve
