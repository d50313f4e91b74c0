#include "binder/binder.h"

#include "binder/resolve/catalog.h"
#include "binder/resolve/query_binder.h"
#include "binder/resolve/settings.h"
#include "frontend/parser.h"

namespace tenon {

bound::Query bind_script(std::string_view sql, const Environment& environment) {
  const ast::Script script = frontend::parse_script(sql);
  bound::Query query;
  resolve::Budget budget(sql.size(), script.memory);
  resolve::Catalog catalog(environment, budget);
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
  query.column_count = binder.column_count();
  query.relations = catalog.take_relations();
  query.bytes = budget.memory().used() - script.memory.used();
  return query;
}

}  // namespace tenon
