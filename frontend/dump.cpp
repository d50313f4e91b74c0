#include "frontend/dump.h"

#include <array>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/url.h"
#include "frontend/parser.h"

namespace tenon::frontend {
namespace {

constexpr std::array<std::string_view, 37> kExprKinds = {
    "Null",    "Boolean",    "Number",   "String",    "Default", "Duration",   "Interval",
    "Column",  "Positional", "Field",    "Subscript", "Slice",   "Operator",   "Call",
    "Compare", "And",        "Or",       "Not",       "IsNull",  "IsNotNull",  "Is",
    "IsNot",   "In",         "NotIn",    "Between",   "Case",    "SimpleCase", "Cast",
    "TryCast", "Row",        "Subquery", "Exists",    "Any",     "Named",      "Lambda",
    "List",    "Struct"};
static_assert(kExprKinds.size() == static_cast<size_t>(ast::ExprKind::Struct) + 1);

std::string dotted(std::span<const std::string> parts) {
  return fmt::to_string(fmt::join(parts, "."));
}

std::string listed(std::span<const ast::Name> names) {
  std::string text;
  for (const auto& name : names) {
    text += (text.empty() ? "(" : ", ") + name.text;
  }
  return text.empty() ? text : text + ')';
}

std::string type_text(const ast::TypeName& type) {
  std::vector<std::string> parts = type.modifiers;
  for (const auto& child : type.children) {
    parts.push_back((child.field.empty() ? "" : child.field + ' ') + type_text(child));
  }
  return parts.empty() ? type.name : fmt::format("{}({})", type.name, fmt::join(parts, ", "));
}

std::string detail_of(const ast::Expr& expr) {
  if (expr.type) {
    return type_text(*expr.type);
  }
  if (expr.kind == ast::ExprKind::String) {
    return json_quoted(expr.text);
  }
  return dotted(expr.path) + (expr.path.empty() || expr.text.empty() ? "" : ".") + expr.text;
}

class Dumper {
 public:
  std::string dump(const ast::Script& script) {
    for (const auto& statement : script.statements) {
      std::visit([this](const auto& node) { write(node, 0); }, statement);
    }
    write(script.query, 0);
    return std::move(text_);
  }

 private:
  void line(size_t depth, std::string_view kind, std::string_view detail = {}) {
    text_.append(2 * depth, ' ').append(kind);
    if (!detail.empty()) {
      text_.append(" ").append(printable(hide_url_secrets(std::string(detail))));
    }
    text_ += '\n';
  }

  void clause(size_t depth, std::string_view kind, const ast::ExprPtr& expr,
              std::string_view detail = {}) {
    if (expr) {
      line(depth, kind, detail);
      write(*expr, depth + 1);
    }
  }

  void write(const ast::Expr& expr, size_t depth) {
    line(depth, kExprKinds[static_cast<size_t>(expr.kind)], detail_of(expr));
    for (const auto& arg : expr.args) {
      write(*arg, depth + 1);
    }
    if (expr.clauses) {
      write(*expr.clauses, depth + 1);
    }
    if (expr.query) {
      write(expr.query, depth + 1);
    }
  }

  void write(const ast::Order& order, size_t depth) {
    for (const ast::OrderItem& item : order) {
      line(depth, "Order",
           fmt::format("{}{}{}", item.value ? "" : "all ", item.descending == true ? "desc" : "asc",
                       item.nulls_first == true ? " nulls first" : ""));
      if (item.value) {
        write(*item.value, depth + 1);
      }
    }
  }

  void write(const ast::Window& window, size_t depth) {
    static constexpr std::array kUnits = {"rows", "range", "groups"};
    static constexpr std::array kEdges = {"first", "preceding", "current", "following", "last"};
    static constexpr std::array kExclusions = {"", " exclude row", " exclude group",
                                               " exclude ties"};
    line(depth++, "Over", window.base ? window.base->text : "");
    for (const ast::ExprPtr& key : window.partition) {
      clause(depth, "Partition", key);
    }
    write(window.order, depth);
    if (window.frame) {
      const auto [unit, start, end, exclusion] = *window.frame;
      line(depth, "Frame",
           fmt::format("{} {} to {}{}", kUnits[std::to_underlying(unit)],
                       kEdges[std::to_underlying(start)], kEdges[std::to_underlying(end)],
                       kExclusions[std::to_underlying(exclusion)]));
      clause(depth + 1, "Start", window.start);
      clause(depth + 1, "End", window.end);
    }
  }

  void write(const ast::CallClauses& clauses, size_t depth) {
    if (clauses.distinct) {
      line(depth, "Distinct");
    }
    if (clauses.ignore_nulls) {
      line(depth, "IgnoreNulls");
    }
    write(clauses.order, depth);
    clause(depth, "Filter", clauses.filter);
    if (clauses.over) {
      write(*clauses.over, depth);
    }
  }

  void write(const ast::SetOperation& operation, size_t depth) {
    static constexpr std::array kKinds = {"Union", "Except", "Intersect"};
    line(depth, kKinds[std::to_underlying(operation.kind)],
         fmt::format("{}{}", operation.all ? "all" : "distinct",
                     operation.by_name ? " by name" : ""));
    for (const ast::QueryPtr& operand : operation.operands) {
      write(operand, depth + 1);
    }
  }

  void write_summary_clauses(const ast::Query& query, size_t depth) {
    if (query.group_by || query.group_by_all) {
      line(depth, "Group", query.group_by_all ? "all" : "");
    }
    for (size_t i = 0; query.group_by && i < query.group_by->size(); ++i) {
      write(*(*query.group_by)[i], depth + 1);
    }
    clause(depth, "Having", query.having);
    for (const ast::NamedWindow& named : query.windows) {
      line(depth, "Window", named.name.text);
      write(named.window, depth + 1);
    }
    clause(depth, "Qualify", query.qualify);
    if (query.distinct) {
      line(depth, "Distinct");
    }
    for (const ast::ExprPtr& key : query.distinct_on) {
      write(*key, depth + 1);
    }
    write(query.order, depth);
  }

  void write(const ast::CreateSchema& schema, size_t depth) {
    line(depth, "CreateSchema", schema.name.text);
  }

  void write(const ast::CreateRelation& relation, size_t depth) {
    line(depth, relation.is_stream ? "CreateStream" : "CreateTable", dotted(relation.name.parts));
    for (const auto& column : relation.columns) {
      line(depth + 1, "Column",
           column.name.text + ' ' + type_text(column.type) + (column.not_null ? " not null" : ""));
      clause(depth + 2, "Default", column.default_value);
    }
    for (const auto& key : relation.primary_keys) {
      line(depth + 1, "PrimaryKey", listed(key.columns));
    }
    for (const auto& watermark : relation.watermarks) {
      clause(depth + 1, "Watermark", watermark.value, watermark.column.text);
    }
    for (const auto& option : relation.options) {
      line(depth + 1, "Option", option.name.text);
    }
  }

  void write(const ast::Insert& insert, size_t depth) {
    line(depth, "Insert", dotted(insert.table.parts) + listed(insert.columns));
    write(insert.values, depth + 1);
  }

  void write(const ast::Option& setting, size_t depth) {
    clause(depth, "Set", setting.value, setting.name.text);
  }

  void write(const ast::QueryPtr& query, size_t depth) {
    line(depth, "Select");
    for (const auto& cte : query->ctes) {
      line(depth + 1, "With", cte.name.text + listed(cte.columns));
      write(cte.query, depth + 2);
    }
    if (query->set) {
      write(*query->set, depth + 1);
    }
    for (const auto& item : query->items) {
      if (item.alias) {
        line(depth + 1, "As", *item.alias);
      }
      const size_t inner = depth + (item.alias ? 2 : 1);
      item.star ? write(*item.star, inner) : write(*item.value, inner);
    }
    if (query->from) {
      line(depth + 1, "From");
      write(*query->from, depth + 2);
    }
    clause(depth + 1, "Where", query->where);
    write_summary_clauses(*query, depth + 1);
    clause(depth + 1, "Limit", query->limit);
    clause(depth + 1, "Offset", query->offset);
  }

  void write(const ast::Star& star, size_t depth) {
    line(depth, "Star", dotted(star.qualifier.parts));
    for (const auto& column : star.exclude) {
      line(depth + 1, "Exclude", dotted(column.parts));
    }
    for (const auto& replacement : star.replace) {
      clause(depth + 1, "Replace", replacement.value, replacement.column.text);
    }
    for (const auto& renaming : star.rename) {
      line(depth + 1, "Rename", dotted(renaming.column.parts) + " as " + renaming.name.text);
    }
  }

  void write(const ast::Source& source, size_t depth) {
    if (source.alias) {
      line(depth++, "As", source.alias->text + listed(source.column_aliases));
    }
    std::visit([&](const auto& node) { write(node, depth); }, source.node);
  }

  void write(const ast::TableName& table, size_t depth) {
    line(depth, table.history_only ? "History" : "Relation", dotted(table.path.parts));
  }

  void write(const ast::File& file, size_t depth) { line(depth, "File", json_quoted(file.path)); }

  void write(const ast::TableFunction& function, size_t depth) {
    line(depth, "TableFunction", function.name.text);
    for (const auto& argument : function.arguments) {
      line(depth + 1, "Argument", argument.name);
      argument.value ? write(*argument.value, depth + 2)
                     : line(depth + 2, "Relation", dotted(argument.table.parts));
    }
  }

  void write(const ast::Values& values, size_t depth) {
    line(depth, "Values");
    for (const auto& row : values.rows) {
      line(depth + 1, "Row");
      for (const auto& cell : row.cells) {
        write(*cell, depth + 2);
      }
    }
  }

  void write(const ast::JoinChain& chain, size_t depth) {
    static constexpr std::array kKinds = {"inner", "left",  "semi",  "anti",
                                          "cross", "comma", "right", "full"};
    static constexpr std::array kForms = {"", " asof", " latest"};
    line(depth, "Joins");
    write(*chain.first, depth + 1);
    for (const auto& join : chain.joins) {
      line(depth + 1, "Join",
           fmt::format("{}{}{}", join.natural ? "natural " : "",
                       kKinds[static_cast<size_t>(join.kind)],
                       kForms[static_cast<size_t>(join.form)]));
      write(*join.right, depth + 2);
      clause(depth + 2, "On", join.on);
      if (!join.using_columns.empty()) {
        line(depth + 2, "Using", listed(join.using_columns));
      }
    }
  }

  std::string text_;
};

}  // namespace

std::string dump_ast(std::string_view sql, const Parameters* parameters) {
  return Dumper().dump(parse_script(sql, parameters));
}

}  // namespace tenon::frontend
