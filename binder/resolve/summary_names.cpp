// DuckDB's names for aggregates, window functions and subqueries.

#include <algorithm>
#include <ranges>
#include <utility>

#include "binder/resolve/name_writer.h"
#include "binder/resolve/named_windows.h"

namespace tenon::resolve {

void NameWriter::write_order(std::string_view before, const ast::Order& order) {
  for (const ast::OrderItem& item : order) {
    put(&item == order.data() ? before : ", ");
    item.value ? put(item.value) : put("COLUMNS(*)");
    put(!item.descending ? "" : *item.descending ? " DESC" : " ASC");
    put(!item.nulls_first ? "" : *item.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }
}

void NameWriter::write_summary_call(const ast::Expr& call) {
  const ast::CallClauses* const clauses = call.clauses.get();
  if (clauses != nullptr && clauses->over) {
    put(call.text);
  } else if (clauses != nullptr && clauses->within_group && call.text != "mode") {
    put(call.text.ends_with("cont") ? "quantile_cont" : "quantile_disc");
  } else {
    put_name(call.text == "count" && call.args.empty() ? "count_star" : call.text);
  }
  if (clauses == nullptr) {
    return put("()");
  }
  put(clauses->distinct ? "(DISTINCT " : "(");
  put_list(call.args, ", ");
  write_order(call.args.empty() ? ") WITHIN GROUP ( ORDER BY " : " ORDER BY ", clauses->order);
  put(clauses->ignore_nulls ? " IGNORE NULLS)" : ")");
  if (clauses->filter) {
    put_all(" FILTER (WHERE ", clauses->filter, ")");
  }
  if (clauses->over) {
    write_window(*clauses->over);
  }
}

void NameWriter::write_window(const ast::Window& written) {
  const auto [partition, order, framed] = whole_window(written, windows_);
  put(partition->empty() ? " OVER (" : " OVER (PARTITION BY ");
  put_list(*partition, ", ");
  write_order(partition->empty() ? "ORDER BY " : " ORDER BY ", *order);
  if (framed->frame.value_or(FrameShape()) != FrameShape()) {
    put(partition->empty() && order->empty() ? "" : " ");
    write_frame(*framed);
  }
  put(")");
}

void NameWriter::write_frame(const ast::Window& window) {
  constexpr std::array kUnits = {"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kEdges = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                 "UNBOUNDED FOLLOWING"};
  constexpr std::array kExclusions = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                      " EXCLUDE TIES"};
  const auto [unit, start, end, exclusion] = *window.frame;
  const bool is_whole = start == FrameEdge::First && end == FrameEdge::Last;
  put_all(kUnits[is_whole ? 0 : std::to_underlying(unit)], " BETWEEN ");
  write_clause("", window.start);
  put_all(kEdges[std::to_underlying(start)], " AND ");
  write_clause("", window.end);
  put_all(kEdges[std::to_underlying(end)], kExclusions[std::to_underlying(exclusion)]);
}

void NameWriter::write_subquery(const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::Any) {
    put_all("(", expr.args[0], " ", expr.text, " ANY(", expr.query, "))");
  } else {
    put_all(expr.kind == ast::ExprKind::Exists ? "EXISTS(" : "(", expr.query, ")");
  }
}

void NameWriter::write_clause(std::string_view keyword, const ast::ExprPtr& value) {
  if (value) {
    put_all(keyword, value);
  }
}

void NameWriter::write_names(std::span<const ast::Name> names) {
  for (const ast::Name& name : names) {
    put(&name == names.data() ? "(" : ", ");
    put_name(name.text);
  }
  put(names.empty() ? "" : ")");
}

void NameWriter::write_query(const ast::Query& query) {
  constexpr std::array kOperations = {" UNION", " EXCEPT", " INTERSECT"};
  const auto outer_windows = std::exchange(windows_, query.windows);
  for (const ast::Cte& cte : query.ctes) {
    put(&cte == query.ctes.data() ? "WITH " : ", ");
    put_name(cte.name.text);
    put(cte.columns.empty() ? "" : " ");
    write_names(cte.columns);
    put_all(" AS (", cte.query, ")");
  }
  for (size_t index = 0; query.set && index < query.set->operands.size(); ++index) {
    if (index > 0) {
      put_all(kOperations[std::to_underlying(query.set->kind)], query.set->all ? " ALL" : "",
              query.set->by_name ? " BY NAME " : " ");
    }
    put_all("(", query.set->operands[index], ")");
  }
  if (!query.set) {
    write_select(query);
  }
  write_order(" ORDER BY ", query.order);
  write_clause(" LIMIT ", query.limit);
  write_clause(" OFFSET ", query.offset);
  windows_ = outer_windows;
}

void NameWriter::write_select(const ast::Query& query) {
  put(query.distinct ? "SELECT DISTINCT " : "SELECT ");
  if (!query.distinct_on.empty()) {
    put("ON (");
    put_list(query.distinct_on, ", ");
    put(") ");
  }
  for (const ast::SelectItem& item : query.items) {
    put(&item == query.items.data() ? "" : ", ");
    write_item(item);
  }
  if (query.from) {
    put(" FROM ");
    write_source(*query.from);
  }
  write_clause(" WHERE ", query.where);
  if (query.group_by) {
    put(query.group_by->empty() ? " GROUP BY ()" : " GROUP BY ");
    put_list(*query.group_by, ", ");
  }
  put(query.group_by_all ? " GROUP BY ALL" : "");
  write_clause(" HAVING ", query.having);
  write_clause(" QUALIFY ", query.qualify);
}

void NameWriter::write_item(const ast::SelectItem& item) {
  if (item.star) {
    put_path(item.star->qualifier.parts);
    put(item.star->qualifier.parts.empty() ? "*" : ".*");
    for (const ast::Path& column : item.star->exclude) {
      put(&column == item.star->exclude.data() ? " EXCLUDE (" : ", ");
      put_path(column.parts);
    }
    put(item.star->exclude.empty() ? "" : ")");
  }
  write_clause("", item.value);
  if (item.alias) {
    put(" AS ");
    put_name(*item.alias);
  }
}

void NameWriter::write_join(const ast::Join& join) {
  constexpr std::array kKinds = {"INNER JOIN ", "LEFT JOIN ", "SEMI JOIN ",  "ANTI JOIN ",
                                 "CROSS JOIN ", ", ",         "RIGHT JOIN ", "FULL JOIN "};
  constexpr std::array kForms = {"", "ASOF ", "LATEST "};
  put_all(join.natural ? " NATURAL " : " ", kForms[std::to_underlying(join.form)],
          kKinds[std::to_underlying(join.kind)]);
  write_source(*join.right);
  if (join.on) {
    put_all(" ON (", join.on, ")");
  }
  put(join.using_columns.empty() ? "" : " USING ");
  write_names(join.using_columns);
}

void NameWriter::write_source(const ast::Source& source) {
  if (const auto* table = std::get_if<ast::TableName>(&source.node)) {
    put_path(table->path.parts);
  } else if (const auto* file = std::get_if<ast::File>(&source.node)) {
    put_name(file->path);
  } else if (const auto* function = std::get_if<ast::TableFunction>(&source.node)) {
    // Only the first argument: an option may hold a secret.
    put_all(function->name.text, "(");
    const bool has_options =
        function->name.text != "range" && function->name.text != "generate_series";
    for (const ast::TableArgument& argument :
         function->arguments | std::views::take(has_options ? 1 : 3)) {
      write_clause(&argument == function->arguments.data() ? "" : ", ", argument.value);
    }
    put(function->with_ordinality ? ") WITH ORDINALITY" : ")");
  } else if (const auto* values = std::get_if<ast::Values>(&source.node)) {
    put(source.alias ? "(SELECT * FROM (VALUES " : "(VALUES ");
    for (const ast::Row& row : values->rows) {
      put(&row == values->rows.data() ? "(" : "), (");
      put_list(row.cells, ", ");
    }
    put(source.alias ? ")) AS valueslist)" : ")) AS valueslist");
  } else if (const auto* query = std::get_if<ast::QueryPtr>(&source.node)) {
    put_all("(", *query, ")");
  } else {
    const auto& chain = std::get<ast::JoinChain>(source.node);
    write_source(*chain.first);
    std::ranges::for_each(chain.joins, [this](const ast::Join& join) { write_join(join); });
  }
  if (source.alias) {
    put(" AS ");
    put_name(source.alias->text);
    write_names(source.column_aliases);
  }
}

}  // namespace tenon::resolve
