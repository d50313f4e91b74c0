// The clauses that group, order and combine rows, and queries within expressions.

#include "common/limits.h"
#include "frontend/antlr/builder.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

using SetKind = ast::SetOperation::Kind;

ast::SetOperation operation_of(P::SetOperationContext* rule) {
  const SetKind kind = rule->UNION()    ? SetKind::Union
                       : rule->EXCEPT() ? SetKind::Except
                                        : SetKind::Intersect;
  if (rule->BY() && kind != SetKind::Union) {
    throw Error(ErrorKind::Syntax, "only UNION can be BY NAME", span_of(rule->start));
  }
  return {kind, rule->ALL() != nullptr, rule->BY() != nullptr};
}

size_t depth_of(const ast::Query& query) {
  return query.set ? query.set->depth : 0;
}

/// A query to which set operations are added from the right.
struct Combination {
  ast::QueryPtr query;
  /// Its last operation is one of these, and was not in parentheses.
  bool is_open = false;

  void add(ast::SetOperation operation, ast::QueryPtr right) {
    const bool continues = is_open && operation.kind == SetKind::Union &&
                           query->set->kind == SetKind::Union && operation.all == query->set->all &&
                           operation.by_name == query->set->by_name;
    if (!continues) {
      auto whole = std::make_unique<ast::Query>();
      whole->span = query->span;
      whole->set = std::move(operation);
      whole->set->depth = depth_of(*query) + 1;
      whole->set->operands.push_back(std::move(query));
      query = std::move(whole);
      is_open = true;
    }
    query->set->depth = std::max(query->set->depth, depth_of(*right) + 1);
    if (query->set->depth > limits::kRelations) {
      fail_relations(right->span);
    }
    query->span.end = right->span.end;
    query->set->operands.push_back(std::move(right));
  }
};

ast::OrderItem directed(ast::ExprPtr value, P::DirectionContext* rule) {
  ast::OrderItem item{std::move(value)};
  if (rule->ASC() || rule->DESC()) {
    item.descending = rule->DESC() != nullptr;
  }
  if (rule->NULLS()) {
    item.nulls_first = rule->FIRST() != nullptr;
  }
  return item;
}

FrameExclusion exclusion_of(P::FrameContext* rule) {
  if (rule->CURRENT()) {
    return FrameExclusion::CurrentRow;
  }
  if (rule->GROUP()) {
    return FrameExclusion::Group;
  }
  return rule->TIES() ? FrameExclusion::Ties : FrameExclusion::Nothing;
}

void check_frame(const FrameShape& frame, Span span) {
  if (frame.start == FrameEdge::Last || frame.end == FrameEdge::First || frame.end < frame.start) {
    throw Error(ErrorKind::Syntax, "this frame ends before it begins", span);
  }
}

/// `GROUP BY (a, b)` is `GROUP BY a, b`.
void add_members(ast::ExprPtr item, ast::ExprList& list) {
  if (item->kind != ast::ExprKind::Row) {
    list.push_back(std::move(item));
    return;
  }
  for (ast::ExprPtr& member : item->args) {
    add_members(std::move(member), list);
  }
}

}  // namespace

/// INTERSECT binds more tightly than the others.
ast::QueryPtr AstBuilder::combined(ast::QueryPtr first,
                                   const std::vector<P::SetOperationContext*>& rules) {
  size_t next = 0;
  const auto with_intersections = [&](ast::QueryPtr operand) {
    Combination term{std::move(operand)};
    for (; next < rules.size() && rules[next]->INTERSECT(); ++next) {
      term.add(operation_of(rules[next]), set_operand(rules[next]->setOperand()));
    }
    return std::move(term.query);
  };
  Combination whole{with_intersections(std::move(first))};
  while (next < rules.size()) {
    P::SetOperationContext* rule = rules[next++];
    whole.add(operation_of(rule), with_intersections(set_operand(rule->setOperand())));
  }
  return std::move(whole.query);
}

ast::QueryPtr AstBuilder::set_operand(P::SetOperandContext* rule) {
  return rule->query() ? query(rule->query()) : query_body(rule->queryBody());
}

void AstBuilder::add_summary_clauses(P::QueryBodyContext* rule, ast::Query& result) {
  if (auto* select = rule->selectClause()) {
    result.distinct = select->DISTINCT() != nullptr;
    result.distinct_on = expressions(select->expressionList());
  }
  if (auto* group = rule->groupClause()) {
    result.group_by_all = group->ALL() || group->STAR();
    for (auto* item : group->groupItem()) {
      ast::ExprList& keys = result.group_by ? *result.group_by : result.group_by.emplace();
      if (item->expression()) {
        add_members(expression(item->expression()), keys);
      }
    }
  }
  result.having = rule->having ? expression(rule->having) : nullptr;
  if (auto* windows = rule->windowClause()) {
    for (auto* entry : windows->namedWindow()) {
      result.windows.push_back({name(entry->name()), window(entry->window())});
    }
  }
  result.qualify = rule->qualify ? expression(rule->qualify) : nullptr;
}

ast::Order AstBuilder::order(P::OrderClauseContext* rule) {
  ast::Order items;
  if (rule == nullptr) {
    return items;
  }
  if (rule->direction()) {
    items.push_back(directed(nullptr, rule->direction()));
  }
  for (auto* item : rule->orderItem()) {
    items.push_back(directed(expression(item->expression()), item->direction()));
  }
  return items;
}

FrameEdge AstBuilder::frame_edge(P::FrameBoundContext* rule, ast::ExprPtr& distance) {
  if (rule->CURRENT()) {
    return FrameEdge::Current;
  }
  if (rule->UNBOUNDED()) {
    return rule->PRECEDING() ? FrameEdge::First : FrameEdge::Last;
  }
  distance = operand(rule->operand());
  deepest_ = std::max(deepest_, distance->depth);
  return rule->PRECEDING() ? FrameEdge::Preceding : FrameEdge::Following;
}

ast::Window AstBuilder::window(P::WindowContext* rule) {
  ast::Window result{.partition = expressions(rule->expressionList()),
                     .order = order(rule->orderClause())};
  if (rule->name()) {
    result.base = name(rule->name());
  }
  if (auto* frame = rule->frame()) {
    FrameShape& shape = result.frame.emplace();
    shape.unit = frame->ROWS()    ? FrameUnit::Rows
                 : frame->RANGE() ? FrameUnit::Range
                                  : FrameUnit::Groups;
    shape.start = frame_edge(frame->frameBound(0), result.start);
    shape.end =
        frame->BETWEEN() ? frame_edge(frame->frameBound(1), result.end) : FrameEdge::Current;
    shape.exclusion = exclusion_of(frame);
    check_frame(shape, span_of(frame));
  }
  return result;
}

void AstBuilder::add_call_clauses(P::ArgumentsContext* rule, ast::Expr& call) {
  if (!rule->DISTINCT() && !rule->NULLS() && rule->orderClause().empty() && !rule->FILTER() &&
      !rule->OVER()) {
    return;
  }
  if (rule->inner && rule->within) {
    throw Error(ErrorKind::Syntax, "a call takes ORDER BY or WITHIN GROUP, but not both",
                call.span);
  }
  call.clauses = std::make_unique<ast::CallClauses>(
      rule->DISTINCT() != nullptr, rule->IGNORE() != nullptr, rule->within != nullptr);
  count_depth(call, [&] {
    ast::CallClauses& clauses = *call.clauses;
    clauses.order = order(rule->within ? rule->within : rule->inner);
    clauses.filter = rule->filter ? expression(rule->filter) : nullptr;
    if (rule->OVER()) {
      clauses.over = rule->over ? ast::Window{name(rule->over), true} : window(rule->window());
    }
  });
}

void AstBuilder::count_depth(ast::Expr& node, const std::function<void()>& build) {
  // Binding a query takes as much stack as several levels of an expression do.
  constexpr uint32_t kLevelsForAQuery = 4;
  const uint32_t outside = std::exchange(deepest_, 0);
  build();
  node.depth = std::max(node.depth, std::exchange(deepest_, outside) + kLevelsForAQuery);
  if (node.depth > limits::kNesting) {
    fail_nesting(node.span);
  }
}

ast::ExprPtr AstBuilder::with_query(ast::ExprKind kind, Span span,
                                    const std::function<ast::QueryPtr()>& build,
                                    ast::ExprList args) {
  ast::ExprPtr node = make_node(kind, span, {}, std::move(args));
  count_depth(*node, [&] { node->query = build(); });
  return node;
}

ast::ExprPtr AstBuilder::parenthesised(P::ParenthesisedContext* rule) {
  ast::ExprList members;
  for (auto* member : rule->expression()) {
    members.push_back(expression(member));
  }
  if (members.size() > 1) {
    return make_node(ast::ExprKind::Row, span_of(rule), {}, std::move(members));
  }
  ast::Expr& inner = *members[0];
  inner.span = span_of(rule);
  if (rule->queryTail()) {
    if (inner.kind != ast::ExprKind::Subquery) {
      throw Error(ErrorKind::Syntax, "a set operation needs a SELECT on both sides", inner.span);
    }
    count_depth(inner, [&] {
      inner.query = combined(std::move(inner.query), rule->setOperation());
      add_tail(rule->queryTail(), *inner.query);
    });
  }
  return std::move(members[0]);
}

}  // namespace tenon::frontend
