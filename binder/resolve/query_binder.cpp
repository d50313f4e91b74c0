#include "binder/resolve/query_binder.h"

#include "binder/nested_typing.h"
#include "binder/resolve/constants.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/select_clauses.h"
#include "binder/resolve/set_operations.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

[[gnu::noinline]] std::unordered_map<std::string, size_t> index_ctes(const ast::Query& query) {
  std::unordered_map<std::string, size_t> by_name;
  for (const ast::Cte& cte : query.ctes) {
    by_name.emplace(lower_ascii(cte.name.text), by_name.size());
  }
  return by_name;
}

[[gnu::noinline]] void bind_limits(const ast::Query& query, Budget& budget, bound::Select& select) {
  if (query.limit) {
    select.limit = constant_count(*query.limit, "LIMIT", budget);
  }
  if (query.offset) {
    select.offset = constant_count(*query.offset, "OFFSET", budget).value_or(0);
  }
}

}  // namespace

bound::Select QueryBinder::bind(const ast::Query& query) {
  return std::move(*select(query, nullptr, nullptr));
}

std::shared_ptr<bound::Select> QueryBinder::select(const ast::Query& query, const CteScope* ctes,
                                                   const OuterScope* outer) {
  // A chain of CTEs nests without parentheses.
  if (depth_++ > limits::kNesting) {
    frontend::fail_nesting(query.span);
  }
  budget_.spend(query.ctes.size(), query.span);
  const auto by_name = index_ctes(query);
  const CteScope own{&query.ctes, &by_name, query.ctes.size(), ctes, outer};
  auto result = std::make_shared<bound::Select>();
  if (query.set) {
    *result = set_operation(query, &own, outer);
  } else {
    const ColumnId first_own = next_column_;
    size_t unnamed = 0;
    const BoundSourcePtr from =
        query.from ? source(*query.from, {&own, outer, &unnamed}) : one_row(query.span);
    *result = bind_clauses(query, *from, outer, nesting_under(&own), first_own);
  }
  bind_limits(query, budget_, *result);
  --depth_;
  return result;
}

[[gnu::noinline]] bound::Select QueryBinder::set_operation(const ast::Query& query,
                                                           const CteScope* ctes,
                                                           const OuterScope* outer) {
  branches_ += query.set->operands.size();
  if (branches_ > limits::kStages) {
    frontend::fail_stages(query.span);
  }
  std::vector<bound::Select> operands;
  for (const ast::QueryPtr& operand : query.set->operands) {
    operands.push_back(std::move(*select(*operand, ctes, outer)));
  }
  return bind_set_operation(query, std::move(operands), bound::NewColumns(next_column_));
}

/// A query reads one relation more than it has joins, with each use of a CTE counted.
void QueryBinder::count_joins(size_t joins, Span span) {
  joins_ += joins;
  if (joins_ >= limits::kRelations) {
    frontend::fail_relations(span);
  }
}

Nesting QueryBinder::nesting_under(const CteScope* ctes) {
  const auto bind_query = [this, ctes](const ast::Query& query, const OuterScope* outer,
                                       size_t copies) {
    const size_t before = joins_;
    count_joins(1, query.span);
    std::shared_ptr<bound::Select> result = select(query, ctes, outer);
    count_joins((copies - 1) * (joins_ - before), query.span);
    return result;
  };
  return {bind_query, [this](bound::Subquery& subquery) { return add_columns(subquery); },
          bound::NewColumns(next_column_), budget_};
}

std::vector<ExprPtr> QueryBinder::add_columns(bound::Subquery& subquery) {
  std::vector<ExprPtr> columns;
  for (const auto& [name, value] : subquery.select->outputs) {
    subquery.columns.push_back(next_column_++);
    columns.push_back(make_column(subquery.columns.back(), value->type, "subquery." + name,
                                  value->span, value->untyped));
  }
  catalog_.inferred().note(subquery);
  return columns;
}

std::shared_ptr<bound::Select> QueryBinder::shared(const ast::Cte& cte,
                                                   std::shared_ptr<bound::Select> select) {
  const bool summarises = !select->order.empty() ||
                          std::holds_alternative<bound::Group>(select->from->node) ||
                          std::holds_alternative<bound::Over>(select->from->node);
  if (!summarises || !bound::outer_reads(bound::make_from(bound::Subquery{select}, {})).empty()) {
    return select;
  }
  return shared_ctes_.try_emplace(&cte, std::move(select)).first->second;
}

BoundSourcePtr QueryBinder::source(const ast::Source& source, const Place& place) {
  if (const auto* joins = std::get_if<ast::JoinChain>(&source.node)) {
    return chain(*joins, place);
  }
  if (const auto* query = std::get_if<ast::QueryPtr>(&source.node)) {
    return subquery(select(**query, place.ctes, place.outer), source, nullptr, place);
  }
  BoundSourcePtr result = cte(source, place);
  return result ? std::move(result) : leaf(source, place);
}

BoundSourcePtr QueryBinder::chain(const ast::JoinChain& chain, const Place& place) {
  count_joins(chain.joins.size(), chain.joins.back().span);
  const Nesting nesting = nesting_under(place.ctes);
  BoundSourcePtr left = source(*chain.first, place);
  for (const ast::Join& join : chain.joins) {
    bool reads_left = false;
    const OuterScope outer{&left->scope, place.outer,
                           join.kind == ast::JoinKind::Comma ? &reads_left : nullptr};
    const BoundSourcePtr right = source(*join.right, {place.ctes, &outer, place.unnamed});
    if (reads_left) {
      splice_in_front(*left, *right);
    } else {
      bind_join(join, *left, *right, place.outer, Subqueries(nesting), budget_);
    }
  }
  return left;
}

BoundSourcePtr QueryBinder::cte(const ast::Source& source, const Place& place) {
  const auto* table = std::get_if<ast::TableName>(&source.node);
  if (table == nullptr || table->path.parts.size() != 1) {
    return nullptr;
  }
  const std::string name = lower_ascii(table->path.parts[0]);
  for (const CteScope* scope = place.ctes; scope != nullptr; scope = scope->parent) {
    if (scope->recurring != nullptr && same_name(scope->recurring->name.text, name)) {
      refuse("a recursive CTE", source.span);
    }
    const auto found = scope->by_name->find(name);
    if (found == scope->by_name->end() || found->second >= scope->visible) {
      continue;
    }
    if (table->history_only) {
      refuse("table(...) of a CTE", source.span, "write table(...) around the stream inside it");
    }
    const ast::Cte& cte = (*scope->ctes)[found->second];
    const CteScope earlier{scope->ctes,   scope->by_name, found->second,
                           scope->parent, scope->outer,   cte.may_recur ? &cte : nullptr};
    return subquery(shared(cte, select(*cte.query, &earlier, scope->outer)), source, &cte, place);
  }
  return nullptr;
}

[[gnu::noinline]] BoundSourcePtr QueryBinder::subquery(std::shared_ptr<bound::Select> select,
                                                       const ast::Source& source,
                                                       const ast::Cte* cte, const Place& place) {
  Schema columns;
  for (bound::Output& output : select->outputs) {
    const bool is_bare_null = output.value->type.id == TypeId::Null;
    output.value = as_stored(make_result(std::move(output.value)));
    const bool renamed = cte != nullptr && columns.size() < cte->columns.size();
    columns.push_back({renamed ? cte->columns[columns.size()].text : output.name,
                       is_bare_null ? Type() : output.value->type});
  }
  if (cte != nullptr) {
    // A CTE's repeated names are settled before an alias renames any.
    make_names_distinct(columns);
  }
  return named({.node = bound::Subquery{std::move(select)}}, std::move(columns), source, {},
               cte != nullptr ? cte->name.text : next_unnamed(source, place));
}

}  // namespace tenon::resolve
