#include <unordered_set>

#include <fmt/format.h>

#include "common/names.h"
#include "frontend/antlr/builder.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

template <typename Node>
ast::SourcePtr make_source(Node node, Span span) {
  auto source = std::make_unique<ast::Source>();
  source->node = std::move(node);
  source->span = span;
  return source;
}

ast::QueryPtr select_all_from(ast::SourcePtr source) {
  auto query = std::make_unique<ast::Query>();
  query->span = source->span;
  query->items.emplace_back().star = std::make_unique<ast::Star>();
  query->items.back().star->span = source->span;
  query->from = std::move(source);
  return query;
}

ast::QueryPtr select_all_from(ast::QueryPtr query) {
  const Span span = query->span;
  return select_all_from(make_source(std::move(query), span));
}

bool has_tail(P::QueryTailContext* rule) {
  return !rule->children.empty();
}

void set_join_type(P::JoinTypeContext* rule, ast::Join& join) {
  if (rule == nullptr) {
    join.kind = ast::JoinKind::Cross;
    return;
  }
  if (auto* form = rule->joinForm()) {
    join.form = form->ASOF() ? ast::JoinForm::Asof : ast::JoinForm::Latest;
  }
  if (auto* kind = rule->joinKind()) {
    join.kind = kind->LEFT()    ? ast::JoinKind::Left
                : kind->RIGHT() ? ast::JoinKind::Right
                : kind->FULL()  ? ast::JoinKind::Full
                : kind->SEMI()  ? ast::JoinKind::Semi
                : kind->ANTI()  ? ast::JoinKind::Anti
                                : ast::JoinKind::Inner;
  }
}

/// A column may be named once among EXCLUDE, REPLACE and RENAME.
void check_modifiers(const ast::Star& star) {
  std::unordered_set<std::string> bare;
  std::unordered_set<std::string> qualified;
  std::unordered_set<std::string> columns;
  const auto add = [&](const std::vector<std::string>& parts, Span span) {
    const std::string column = lower_ascii(parts.back());
    const bool seen = !columns.insert(column).second;
    const bool repeated =
        parts.size() == 1
            ? !bare.insert(column).second || seen
            : bare.contains(column) ||
                  !qualified.insert(lower_ascii(parts[parts.size() - 2]) + '.' + column).second;
    if (repeated && parts.size() <= 2) {
      throw Error(
          ErrorKind::Syntax,
          fmt::format("column \"{}\" is named twice in EXCLUDE, REPLACE and RENAME", parts.back()),
          span);
    }
  };
  for (const auto& column : star.exclude) {
    add(column.parts, column.span);
  }
  for (const auto& replacement : star.replace) {
    add({replacement.column.text}, replacement.column.span);
  }
  for (const auto& renaming : star.rename) {
    add(renaming.column.parts, renaming.column.span);
  }
}

}  // namespace

ast::QueryPtr AstBuilder::query(P::QueryContext* rule) {
  if (auto* plain = rule->plainQuery()) {
    return plain_query(plain);
  }
  ast::QueryPtr result = combined(query(rule->query()), rule->setOperation());
  add_tail(rule->queryTail(), *result);
  return result;
}

ast::QueryPtr AstBuilder::plain_query(P::PlainQueryContext* rule) {
  ast::QueryPtr result =
      rule->setOperand() ? set_operand(rule->setOperand()) : query_body(rule->queryBody());
  result = combined(std::move(result), rule->setOperation());
  if (auto* with = rule->withClause()) {
    if (!result->ctes.empty()) {
      result = select_all_from(std::move(result));
    }
    add_ctes(with, *result);
  }
  add_tail(rule->queryTail(), *result);
  result->span = span_of(rule);
  return result;
}

ast::QueryPtr AstBuilder::query_body(P::QueryBodyContext* rule) {
  if (rule->values()) {
    return select_all_from(values_source(rule->values()));
  }
  if (rule->TABLE()) {
    return select_all_from(make_source(ast::TableName{path(rule->qualifiedName())}, span_of(rule)));
  }
  ast::QueryPtr result = rule->fromClause() ? select_all_from(from_clause(rule->fromClause()))
                                            : std::make_unique<ast::Query>();
  if (auto* select = rule->selectClause()) {
    result->items.clear();
    for (auto* item : select->selectItem()) {
      add_item(item, *result);
    }
  }
  if (rule->WHERE()) {
    result->where = expression(rule->where);
  }
  add_summary_clauses(rule, *result);
  result->span = span_of(rule);
  return result;
}

void AstBuilder::add_ctes(P::WithClauseContext* rule, ast::Query& result) {
  std::unordered_set<std::string> seen;
  for (auto* entry : rule->cte()) {
    ast::Cte& cte = result.ctes.emplace_back();
    cte.name = name(entry->name());
    if (!seen.insert(lower_ascii(cte.name.text)).second) {
      throw Error(ErrorKind::Syntax, "duplicate CTE name \"" + cte.name.text + '"', cte.name.span);
    }
    cte.columns = names(entry->nameList());
    cte.query = query(entry->query());
    cte.may_recur = rule->RECURSIVE() != nullptr && cte.query->set;
  }
}

void AstBuilder::add_tail(P::QueryTailContext* rule, ast::Query& result) {
  const auto set_once = [](ast::ExprPtr& slot, ast::ExprPtr value) {
    if (slot) {
      throw Error(ErrorKind::Syntax, "a query takes one LIMIT and one OFFSET", value->span);
    }
    slot = std::move(value);
  };
  if (auto* clause = rule->orderClause()) {
    if (!result.order.empty()) {
      throw Error(ErrorKind::Syntax, "a query takes one ORDER BY", span_of(clause));
    }
    result.order = order(clause);
  }
  if (auto* limit = rule->limitClause()) {
    const Span span = span_of(limit);
    set_once(result.limit, limit->expression() ? expression(limit->expression())
                           : limit->NUMBER()   ? literal(limit->NUMBER())
                           : limit->ALL()      ? make_node(ast::ExprKind::Null, span)
                                               : make_node(ast::ExprKind::Number, span, "1"));
  }
  if (auto* offset = rule->offsetClause()) {
    set_once(result.offset, expression(offset->expression()));
  }
}

void AstBuilder::add_item(P::SelectItemContext* rule, ast::Query& result) {
  ast::SelectItem& item = result.items.emplace_back();
  if (rule->star()) {
    item.star = star(rule->star());
  } else {
    item.value = expression(rule->expression());
  }
  if (rule->children.size() > 1) {
    item.alias = name(rule->COLON() ? rule->start : rule->stop).text;
  }
}

std::unique_ptr<ast::Star> AstBuilder::star(P::StarContext* rule) {
  auto result = std::make_unique<ast::Star>();
  result->span = span_of(rule);
  if (rule->name()) {
    result->qualifier = {{name(rule->name()).text}, span_of(rule->name())};
    for (auto* part : rule->label()) {
      result->qualifier.parts.push_back(name(part).text);
      result->qualifier.span.end = span_of(part).end;
    }
  }
  for (auto* column : rule->qualifiedName()) {
    result->exclude.push_back(path(column));
  }
  for (auto* entry : rule->replacement()) {
    result->replace.push_back({expression(entry->expression()), name(entry->name())});
  }
  for (auto* entry : rule->renaming()) {
    result->rename.push_back({path(entry->qualifiedName()), name(entry->name())});
  }
  check_modifiers(*result);
  return result;
}

ast::SourcePtr AstBuilder::values_source(P::ValuesContext* rule) {
  return make_source(values(rule), span_of(rule));
}

ast::Values AstBuilder::values(P::ValuesContext* rule) {
  ast::Values result;
  for (auto* entry : rule->row()) {
    result.rows.push_back({row(entry), span_of(entry)});
  }
  return result;
}

ast::ExprList AstBuilder::row(P::RowContext* rule) {
  if (rule->start->getType() == P::LITERAL_ROW) {
    return std::move(static_cast<RowToken*>(rule->start)->cells);
  }
  return expressions(rule->expressionList());
}

ast::SourcePtr AstBuilder::from_clause(P::FromClauseContext* rule) {
  const auto chains = rule->joinChain();
  ast::JoinChain list{join_chain(chains.front())};
  if (chains.size() == 1) {
    return std::move(list.first);
  }
  for (size_t i = 1; i < chains.size(); ++i) {
    ast::Join& join = list.joins.emplace_back();
    join.kind = ast::JoinKind::Comma;
    join.right = join_chain(chains[i]);
    join.span = join.right->span;
  }
  const Span span = {list.first->span.begin, list.joins.back().span.end};
  return make_source(std::move(list), span);
}

ast::SourcePtr AstBuilder::join_chain(P::JoinChainContext* rule) {
  if (rule->source()) {
    return joined(source(rule->source()), rule->join());
  }
  ast::SourcePtr first = values_source(rule->values());
  set_alias(rule->tableAlias(), *first);
  return joined(std::move(first), rule->join());
}

ast::SourcePtr AstBuilder::joined(ast::SourcePtr first, const std::vector<P::JoinContext*>& joins) {
  if (joins.empty()) {
    return first;
  }
  const Span span = {first->span.begin, span_of(joins.back()).end};
  ast::JoinChain chain{std::move(first)};
  for (auto* rule : joins) {
    ast::Join& join = chain.joins.emplace_back();
    join.span = span_of(rule);
    join.natural = rule->NATURAL() != nullptr;
    set_join_type(rule->joinType(), join);
    join.right = rule->source() ? source(rule->source()) : join_chain(rule->joinChain());
    join.on = rule->ON() ? expression(rule->expression()) : nullptr;
    join.using_columns = names(rule->nameList());
  }
  return make_source(std::move(chain), span);
}

ast::SourcePtr AstBuilder::source(P::SourceContext* rule) {
  ast::SourcePtr result = source_body(rule->sourceBody());
  if (!rule->name() && !rule->tableAlias()) {
    return result;
  }
  // An alias on a parenthesised join hides the tables in it, as a subquery does.
  if (result->alias || std::holds_alternative<ast::JoinChain>(result->node)) {
    result = make_source(select_all_from(std::move(result)), span_of(rule));
  }
  if (rule->name()) {
    result->alias = name(rule->name());
  }
  if (rule->tableAlias()) {
    set_alias(rule->tableAlias(), *result);
  }
  result->span = span_of(rule);
  return result;
}

ast::SourcePtr AstBuilder::source_body(P::SourceBodyContext* rule) {
  if (rule->plainQuery()) {
    return make_source(plain_query(rule->plainQuery()), span_of(rule));
  }
  if (!rule->source()) {
    return named_source(rule);
  }
  ast::SourcePtr inner = joined(source(rule->source()), rule->join());
  if (has_tail(rule->queryTail()) || !rule->setOperation().empty()) {
    auto* subquery = std::get_if<ast::QueryPtr>(&inner->node);
    if (subquery == nullptr || inner->alias) {
      throw Error(ErrorKind::Syntax, "ORDER BY, LIMIT and set operations need a SELECT",
                  span_of(rule));
    }
    *subquery = combined(std::move(*subquery), rule->setOperation());
    add_tail(rule->queryTail(), **subquery);
  }
  return inner;
}

ast::SourcePtr AstBuilder::named_source(P::SourceBodyContext* rule) {
  const Span span = span_of(rule);
  if (rule->qualifiedName()) {
    return make_source(ast::TableName{path(rule->qualifiedName()), rule->TABLE() != nullptr}, span);
  }
  if (rule->STRING()) {
    return make_source(ast::File{name(rule->start).text}, span);
  }
  ast::TableFunction function{name(rule->word()), {}, rule->ordinality != nullptr};
  if (function.with_ordinality && !same_name(text(rule->ordinality), "ordinality")) {
    throw Error(ErrorKind::Syntax, "expected ORDINALITY after WITH", span_of(rule->ordinality));
  }
  for (auto* entry : rule->tableArgument()) {
    ast::TableArgument& argument = function.arguments.emplace_back();
    argument.span = span_of(entry);
    if (entry->label()) {
      argument.name = lower_ascii(name(entry->label()).text);
    }
    if (entry->TABLE()) {
      argument.table = path(entry->qualifiedName());
    } else if (entry->optionValue()) {
      argument.value = option_value(entry->optionValue());
    } else {
      argument.value = expression(entry->expression());
    }
  }
  return make_source(std::move(function), span);
}

void AstBuilder::set_alias(P::TableAliasContext* rule, ast::Source& result) {
  result.alias = rule->name() ? name(rule->name()) : name(rule->STRING()->getSymbol());
  result.column_aliases = names(rule->nameList());
}

}  // namespace tenon::frontend
