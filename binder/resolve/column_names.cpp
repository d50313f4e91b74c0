#include "binder/resolve/column_names.h"

#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/resolve/intervals.h"
#include "binder/resolve/name_writer.h"
#include "binder/resolve/type_names.h"
#include "binder/typing.h"
#include "common/keywords.h"
#include "common/limits.h"
#include "common/nested_type.h"
#include "common/text/convert.h"

namespace tenon::resolve {
namespace {

using Kind = ast::ExprKind;

[[gnu::noinline]] std::string number_text(const ast::Expr& number) {
  const ExprPtr literal = make_number_literal(number.text, number.span);
  return format_value(literal->type, literal->constant.datum());
}

[[gnu::noinline]] std::string type_text(const ast::TypeName& written) {
  const Type type = resolve_type(written);
  std::vector<std::string> parts;
  parts.reserve(written.children.size());
  for (const ast::TypeName& child : written.children) {
    parts.push_back((child.field.empty() ? "" : optionally_quoted(child.field) + " ") +
                    type_text(child));
  }
  if (!parts.empty()) {
    return is_list(type)
               ? parts[0] + type.name().substr(type.name().rfind('['))
               : fmt::format("{}({})", is_map(type) ? "MAP" : "STRUCT", fmt::join(parts, ", "));
  }
  std::string name = type.id == TypeId::Decimal ? "DECIMAL" : type.name();
  if (type.is_floating()) {
    return type.id == TypeId::Float ? name : in_quotes(name, '"');
  }
  if (!written.modifiers.empty()) {
    name = type.id == TypeId::TimestampNs ? "TIMESTAMP" : name;
    return fmt::format("{}({})", name, fmt::join(written.modifiers, ", "));
  }
  switch (type.id) {
    case TypeId::Varchar:
      return written.name == "char" || written.name == "character" || written.name == "nchar"
                 ? "VARCHAR(1)"
                 : name;
    // DuckDB quotes the names that its grammar does not know as types.
    case TypeId::Boolean:
    case TypeId::SmallInt:
    case TypeId::Integer:
    case TypeId::BigInt:
    case TypeId::Decimal:
    case TypeId::Timestamp:
    case TypeId::Interval:
    case TypeId::Time:
      return name;
    default:
      return in_quotes(name, '"');
  }
}

}  // namespace

void NameWriter::write(const ast::Expr& expr) {
  // CASE repeats its subject, so a name can be exponentially longer than its SQL.
  if (text_.size() > limits::kSqlBytes) {
    throw Error(ErrorKind::Limit, "the name of this column is too long", expr.span,
                "give it one with AS");
  }
  const WrittenArgs args = expr.args;
  switch (expr.kind) {
    case Kind::Field:
      put_all("(", args[0], ").");
      return put_name(expr.text);
    case Kind::Subscript:
      return put_all(args[0], "[", args[1], "]");
    case Kind::Slice:
    case Kind::Named:
    case Kind::Lambda:
    case Kind::List:
    case Kind::Struct:
      return write_nested(expr);
    case Kind::Operator:
    case Kind::Compare:
      return args.size() == 1 ? put_all(expr.text, "(", args[0], ")")
                              : put_all("(", args[0], " ", expr.text, " ", args[1], ")");
    case Kind::Call:
      return write_call(expr);
    case Kind::Subquery:
    case Kind::Exists:
    case Kind::Any:
      return write_subquery(expr);
    case Kind::Interval:
      return write_interval(expr);
    case Kind::Duration:
      return put_all(args[0], expr.text);
    case Kind::Case:
    case Kind::SimpleCase:
      return write_case(args, expr.kind == Kind::SimpleCase);
    case Kind::Cast:
    case Kind::TryCast:
      put_all(expr.kind == Kind::Cast ? "CAST(" : "TRY_CAST(", args[0], " AS ");
      return put_all(type_text(*expr.type), ")");
    default:
      return args.empty() ? write_leaf(expr) : write_predicate(expr);
  }
}

[[gnu::noinline]] void NameWriter::write_leaf(const ast::Expr& expr) {
  switch (expr.kind) {
    case Kind::Boolean:
      return put(expr.text == "true" ? "CAST('t' AS BOOLEAN)" : "CAST('f' AS BOOLEAN)");
    case Kind::Number:
      return put(number_text(expr));
    case Kind::String:
      return put(in_quotes(expr.text, '\''));
    case Kind::Column:
      return put_path(expr.path);
    case Kind::Positional:
      return put_all("#", expr.text);
    default:
      return put("NULL");
  }
}

void NameWriter::write_predicate(const ast::Expr& expr) {
  const WrittenArgs args = expr.args;
  put("(");
  switch (expr.kind) {
    case Kind::And:
    case Kind::Or:
      put_list(args, expr.kind == Kind::And ? " AND " : " OR ");
      break;
    case Kind::Not:
      put_all("NOT ", args[0]);
      break;
    case Kind::IsNull:
    case Kind::IsNotNull:
      put_all(args[0], expr.kind == Kind::IsNull ? " IS NULL" : " IS NOT NULL");
      break;
    case Kind::Is:
    case Kind::IsNot:
      put_all("CAST(", args[0], " AS BOOLEAN) IS ", expr.kind == Kind::Is ? "NOT " : "",
              "DISTINCT FROM ", expr.text);
      break;
    case Kind::Between:
      put_all(args[0], " BETWEEN ", args[1], " AND ", args[2]);
      break;
    default:
      put_all(args[0], expr.kind == Kind::In ? " IN (" : " NOT IN (");
      put_list(args.subspan(1), ", ");
      put(")");
  }
  put(")");
}

void NameWriter::write_call(const ast::Expr& call) {
  const WrittenArgs args = call.args;
  const std::string_view name = call.path.empty() ? call.text : std::string_view();
  if (name == "if" && args.size() == 3) {
    return write_case(args, false);
  }
  if (name == "date" && args.size() == 1) {
    return put_all("CAST(", args[0], " AS DATE)");
  }
  if (call.text == "equals_any" && !call.path.empty() && args.size() == 2) {
    return put_all("(", args[0], " = ANY(SELECT unnest(", args[1], ")))");
  }
  if (call.clauses || (name == "count" && args.empty())) {
    return write_summary_call(call);
  }
  if (name == "coalesce" || name == "ifnull" || name == "try") {
    put(name == "try" ? "TRY" : "COALESCE");
  } else {
    put_path(call.path);
    put(call.path.empty() ? "" : ".");
    put_name(call.text);
  }
  put("(");
  put_list(args, ", ");
  put(")");
}

void NameWriter::write_nested(const ast::Expr& expr) {
  const WrittenArgs args = expr.args;
  switch (expr.kind) {
    case Kind::Slice:
      put_all(args[0], "[");
      put_list(args.subspan(1, expr.text.starts_with('<') ? 1 : 0), "");
      put(":");
      put_list(args.subspan(2, expr.text.ends_with('>') ? 1 : 0), "");
      return put("]");
    case Kind::Named:
      put_name(expr.text);
      return put_all(" := ", args[0]);
    case Kind::Lambda:
      return write_lambda(expr);
    case Kind::List:
      put(expr.text.empty() ? "main.list_value(" : "(ARRAY[");
      put_list(args, ", ");
      return put(expr.text.empty() ? ")" : "])");
    default:
      for (size_t i = 0; i < args.size(); ++i) {
        put(i == 0 ? "main.struct_pack(" : ", ");
        put_name(expr.path[i]);
        put_all(" := ", args[i]);
      }
      return put(")");
  }
}

void NameWriter::write_lambda(const ast::Expr& lambda) {
  const bool is_arrow = lambda.text == "->";
  const bool is_row = is_arrow && lambda.path.size() > 1;
  put(is_row ? "(main.\"row\"(" : is_arrow ? "(" : "(lambda ");
  for (const std::string& parameter : lambda.path) {
    put(&parameter == lambda.path.data() ? "" : ", ");
    put_name(parameter);
  }
  put_all(is_row ? ") -> " : is_arrow ? " -> " : ": ", lambda.args[0], ")");
}

void NameWriter::write_interval(const ast::Expr& interval) {
  const auto [function, amount] = conversion_of(interval.text);
  if (amount == TypeId::Double) {
    return put_all(function, "(CAST(", interval.args[0], " AS DOUBLE))");
  }
  put_all(function, "(CAST(trunc(CAST(", interval.args[0], " AS DOUBLE)) AS ",
          amount == TypeId::BigInt ? "BIGINT" : "INTEGER", "))");
}

void NameWriter::write_case(WrittenArgs args, bool has_subject) {
  put("CASE ");
  for (size_t i = has_subject ? 1 : 0; i + 1 < args.size(); i += 2) {
    put(" WHEN (");
    has_subject ? put_all("(", args[0], " = ", args[i], ")") : put(args[i]);
    put_all(") THEN (", args[i + 1], ")");
  }
  put_all(" ELSE ", args.back(), " END");
}

std::string default_column_name(const ast::Expr& expr, std::span<const ast::NamedWindow> windows) {
  return NameWriter(windows).name_of(expr);
}

}  // namespace tenon::resolve
