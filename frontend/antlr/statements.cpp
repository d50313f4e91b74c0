#include "common/limits.h"
#include "common/names.h"
#include "frontend/antlr/builder.h"
#include "frontend/lexemes.h"
#include "frontend/nodes.h"

namespace tenon::frontend {
namespace {

size_t depth_of(const ast::TypeName& type) {
  size_t depth = 0;
  for (const auto& child : type.children) {
    depth = std::max(depth, depth_of(child) + 1);
  }
  return depth;
}

}  // namespace

Span span_of(const antlr4::ParserRuleContext* rule) {
  return {span_of(rule->start).begin, span_of(rule->stop).end};
}

ast::Script AstBuilder::script(P::ScriptContext* rule) {
  ast::Script script;
  for (auto* statement : rule->statement()) {
    if (script.query) {
      refuse("a statement after the SELECT", span_of(statement->start),
             "a script is its declarations, then one SELECT");
    }
    if (auto* node = statement->create()) {
      script.statements.push_back(create(node));
    } else if (auto* node = statement->insert()) {
      script.statements.emplace_back(insert(node));
    } else if (auto* node = statement->query()) {
      script.query = query(node);
    } else if (auto* zone = statement->optionValue()) {
      script.statements.emplace_back(
          ast::Option{{"timezone", span_of(statement)}, option_value(zone)});
    }
    for (auto* setting : statement->option()) {
      script.statements.emplace_back(option(setting));
    }
  }
  if (!script.query) {
    const auto end = static_cast<uint32_t>(sql_.find_last_not_of(" \t\r\n") + 1);
    throw Error(ErrorKind::Syntax, "the script has no SELECT", Span{end, end},
                "a script is its declarations, then one SELECT");
  }
  return script;
}

ast::Statement AstBuilder::create(P::CreateContext* rule) {
  const ast::OnConflict on_conflict = rule->REPLACE()       ? ast::OnConflict::Replace
                                      : rule->ifNotExists() ? ast::OnConflict::Ignore
                                                            : ast::OnConflict::Fail;
  if (rule->SCHEMA()) {
    return ast::CreateSchema{name(rule->name()), on_conflict};
  }
  ast::CreateRelation relation{path(rule->qualifiedName()), rule->STREAM() != nullptr, on_conflict};
  for (auto* element : rule->element()) {
    add_element(element, relation);
  }
  for (auto* entry : rule->option()) {
    relation.options.push_back(option(entry));
  }
  return relation;
}

void AstBuilder::add_element(P::ElementContext* rule, ast::CreateRelation& relation) {
  if (rule->primaryKey()) {
    relation.primary_keys.push_back({names(rule->nameList()), span_of(rule)});
    return;
  }
  if (rule->WATERMARK()) {
    relation.watermarks.push_back({name(rule->name()), operand(rule->operand())});
    return;
  }
  ast::ColumnDefinition column{name(rule->name()), type(rule->type())};
  for (auto* constraint : rule->columnConstraint()) {
    if (constraint->primaryKey()) {
      relation.primary_keys.push_back({{column.name}, span_of(constraint)});
    } else if (constraint->DEFAULT()) {
      column.default_value = operand(constraint->operand());
    } else if (constraint->NOT()) {
      column.not_null = true;
    }
  }
  relation.columns.push_back(std::move(column));
}

ast::Insert AstBuilder::insert(P::InsertContext* rule) {
  return {path(rule->qualifiedName()), names(rule->nameList()), values(rule->values())};
}

ast::Option AstBuilder::option(P::OptionContext* rule) {
  ast::Name key = name(rule->start);
  const auto labels = rule->label();
  for (size_t i = 1; i < labels.size(); ++i) {
    key.text += '.' + name(labels[i]).text;
    key.span.end = span_of(labels[i]).end;
  }
  key.text = lower_ascii(key.text);
  auto* value = rule->optionValue();
  const Span span = key.span;
  return {std::move(key),
          value ? option_value(value) : make_node(ast::ExprKind::Boolean, span, "true")};
}

ast::ExprPtr AstBuilder::option_value(P::OptionValueContext* rule) {
  const Span span = span_of(rule);
  if (rule->collection()) {
    return collection(rule->collection());
  }
  if (rule->interval()) {
    return interval(rule->interval());
  }
  if (rule->NUMBER()) {
    ast::ExprPtr number = literal(rule->NUMBER());
    if (rule->MINUS()) {
      number = make_minus(std::move(number), span);
    }
    if (rule->stop->getType() == P::NUMBER) {
      return number;
    }
    return make_node(ast::ExprKind::Duration, span, text(rule->stop), list_of(std::move(number)));
  }
  if (rule->start->getType() == P::TRUE_ || rule->start->getType() == P::FALSE_) {
    return literal_of(rule->start, sql_);
  }
  return make_node(ast::ExprKind::String, span, name(rule->start).text);
}

ast::ExprPtr AstBuilder::collection(P::CollectionContext* rule) {
  ast::ExprPtr result =
      make_node(rule->items.empty() ? ast::ExprKind::Struct : ast::ExprKind::List, span_of(rule));
  const auto add = [&](const antlr4::Token* token) {
    result->args.push_back(make_node(ast::ExprKind::String, span_of(token), name(token).text));
  };
  for (const antlr4::Token* item : rule->items) {
    add(item);
  }
  for (auto* member : rule->member()) {
    result->path.push_back(name(member->start).text);
    add(member->stop);
  }
  return result;
}

ast::TypeName AstBuilder::type(P::TypeContext* rule) {
  ast::TypeName result{.name = lower_ascii(name(rule->start).text), .span = span_of(rule)};
  const auto fields = rule->label();
  for (auto* child : rule->type()) {
    result.children.push_back(type(child));
    if (!fields.empty()) {
      result.children.back().field = name(fields[result.children.size() - 1]).text;
    }
  }
  for (auto* modifier : rule->NUMBER()) {
    result.modifiers.push_back(literal(modifier)->text);
  }
  result.name += rule->PRECISION() ? " precision" : rule->VARYING() ? " varying" : "";
  if (auto* zone = rule->timeZone()) {
    result.name += zone->WITH() ? " with time zone" : " without time zone";
  }
  const size_t lists = rule->OPEN_BRACKET().size();
  if (depth_of(result) + lists > limits::kNesting) {
    fail_nesting(result.span);
  }
  for (size_t i = 0; i < lists; ++i) {
    std::vector<ast::TypeName> element;
    element.push_back(std::move(result));
    result = {.name = "list", .children = std::move(element), .span = span_of(rule)};
  }
  return result;
}

ast::Name AstBuilder::name(const antlr4::Token* token) {
  const Span span = span_of(token);
  return {token->getType() == P::STRING ? string_of(token, sql_) : name_value(text(token), span),
          span};
}

std::vector<ast::Name> AstBuilder::names(P::NameListContext* rule) {
  std::vector<ast::Name> list;
  if (rule != nullptr) {
    for (auto* entry : rule->name()) {
      list.push_back(name(entry));
    }
  }
  return list;
}

ast::Path AstBuilder::path(P::QualifiedNameContext* rule) {
  ast::Path result{{name(rule->name()).text}, span_of(rule)};
  for (auto* part : rule->label()) {
    result.parts.push_back(name(part).text);
  }
  return result;
}

}  // namespace tenon::frontend
