#include "binder/binder.h"

#include "binder/resolve/catalog.h"
#include "binder/resolve/query_binder.h"
#include "binder/resolve/settings.h"
#include "frontend/parser.h"

namespace tenon {
namespace {

bound::Query bind_once(const ast::Script& script, size_t sql_bytes, const Environment& environment,
                       resolve::InferredColumns& inferred) {
  bound::Query query;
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
  query.column_count = binder.column_count();
  query.relations = catalog.take_relations();
  query.bytes = budget.memory().used() - script.memory.used();
  return query;
}

}  // namespace

bound::Query bind_script(std::string_view sql, const Environment& environment) {
  const ast::Script script = frontend::parse_script(sql);
  resolve::InferredColumns inferred(environment);
  while (true) {
    bound::Query query = bind_once(script, sql.size(), environment, inferred);
    if (!inferred.settle(query.select)) {
      return query;
    }
  }
}

}  // namespace tenon
