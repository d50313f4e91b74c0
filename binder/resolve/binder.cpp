#include "binder/binder.h"

#include <algorithm>
#include <ranges>

#include "binder/nested_typing.h"
#include "binder/resolve/catalog.h"
#include "binder/resolve/query_binder.h"
#include "binder/resolve/settings.h"
#include "binder/tree.h"
#include "binder/typing.h"
#include "common/machine.h"
#include "common/nested_type.h"
#include "frontend/parser.h"

namespace tenon {
namespace {

bound::Query bind_once(const ast::Script& script, size_t sql_bytes, const Environment& environment,
                       resolve::InferredColumns& inferred) {
  bound::Query query;
  const ZoneScope zone(query.settings.zone);
  resolve::Budget budget(sql_bytes, script.memory);
  resolve::Catalog catalog(environment, inferred, budget);
  for (const ast::Statement& statement : script.statements) {
    std::visit(
        [&]<typename Statement>(const Statement& node) {
          if constexpr (std::is_same_v<Statement, ast::Option>) {
            resolve::apply_setting(node, query.settings, budget);
          } else {
            catalog.apply(node);
          }
        },
        statement);
  }
  catalog.add_inputs();

  resolve::QueryBinder binder(catalog, budget);
  query.select = binder.bind(*script.query);
  for (bound::Output& output : query.select.outputs) {
    output.value = make_output(output.value, environment.writes_json);
  }
  query.column_count = binder.column_count();
  query.relations = catalog.take_relations();
  for (bound::Relation& relation : query.relations) {
    for (Field& column : relation.columns) {
      column.type = in_zone(column.type, query.settings.zone);
    }
  }
  query.bytes = budget.memory().used() - script.memory.used();
  return query;
}

/// Only a query that has a join, and a use for rows in any order, can gain by the counts.
void count_rows(const Environment& environment, bound::Query& query) {
  bool has_join = false;
  bool may_hide_order = false;
  std::set<size_t> relations;
  const auto top =
      bound::make_from(bound::Subquery{std::make_shared<bound::Select>(query.select)}, {});
  bound::for_each_node(top, [&](const bound::From& from) {
    const auto* subquery = std::get_if<bound::Subquery>(&from.node);
    has_join |= std::holds_alternative<bound::Join>(from.node);
    may_hide_order |= std::holds_alternative<bound::Group>(from.node) ||
                      (subquery != nullptr && !subquery->select->order.empty());
    if (const auto* scan = std::get_if<bound::Scan>(&from.node)) {
      relations.insert(scan->relation);
    }
  });
  for (const size_t index :
       environment.count_rows && has_join && may_hide_order ? relations : std::set<size_t>()) {
    bound::Relation& relation = query.relations[index];
    relation.row_count = relation.is_stream ? std::nullopt : environment.count_rows(relation);
  }
}

bool has_clock(const bound::Query& query) {
  bool found = false;
  const auto note = [&](const ExprPtr& expr) {
    found = found || reads_clock(*expr);
    return expr;
  };
  bound::map_deeply(
      bound::make_from(bound::Subquery{std::make_shared<bound::Select>(query.select)}, {}), note);
  for (const bound::Relation& relation : query.relations) {
    std::ranges::for_each(relation.rows | std::views::join, note);
  }
  return found;
}

}  // namespace

bound::Query bind_script(std::string_view sql, const Environment& environment) {
  const ast::Script script = frontend::parse_script(sql, environment.parameters);
  resolve::InferredColumns inferred(environment);
  while (true) {
    bound::Query query = bind_once(script, sql.size(), environment, inferred);
    if (!inferred.settle(query.select)) {
      count_rows(environment, query);
      if (has_clock(query)) {
        query.started_at = environment.now.value_or(system_time());
      }
      return query;
    }
  }
}

}  // namespace tenon
