#include "binder/structure.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "common/nested_type.h"
#include "common/text/convert.h"
#include "common/text/scanner.h"
#include "functions/function.h"

namespace tenon {
namespace {

std::string enclosed(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) {
    result.append(c == quote ? 2 : 1, c);
  }
  return result + quote;
}

std::string typed_constant(const Value& value) {
  const Type& type = value.type();
  if (value.is_null()) {
    return "NULL::" + type.name();
  }
  const std::string text = format_value(type, value.datum());
  if (type.id == TypeId::Varchar) {
    return enclosed(text, '\'');
  }
  return (type.is_numeric() ? text : enclosed(text, '\'')) + "::" + type.name();
}

/// Appends to one string, so that the recursive frames hold none.
class StructureWriter {
 public:
  explicit StructureWriter(const ColumnNamer& name_of) : name_of_(name_of) {}

  std::string take() { return std::move(out_); }

  void write(const Expr& expr) {
    open(expr);
    for (size_t index = 0; index < expr.args.size(); ++index) {
      if (index > 0) {
        separate(expr, index);
      }
      write(*expr.args[index]);
    }
    close(expr);
  }

 private:
  static bool is_lambda(const Expr& expr) {
    return expr.kind == ExprKind::Transform || expr.kind == ExprKind::Filter;
  }

  /// How many lambdas lie between an Element or a Place and its own.
  ptrdiff_t distance_of(const Expr& parameter) const {
    return std::find(lambdas_.rbegin(), lambdas_.rend(), parameter.field) - lambdas_.rbegin();
  }

  std::string start_of(const Expr& expr) const {
    switch (expr.kind) {
      case ExprKind::Constant:
        return typed_constant(expr.constant);
      case ExprKind::Column:
        return name_of_(expr);
      case ExprKind::Element:
        return fmt::format("ELEMENT {}", distance_of(expr));
      case ExprKind::Place:
        return fmt::format("PLACE {}", distance_of(expr));
      case ExprKind::Call:
        return fmt::format("{}(", expr.function->name());
      case ExprKind::Cast:
        return "CAST(";
      case ExprKind::TryCast:
        return "TRY_CAST(";
      case ExprKind::Try:
        return "TRY(";
      case ExprKind::Not:
        return "NOT(";
      case ExprKind::IsNull:
        return "IS_NULL(";
      case ExprKind::In:
        return "IN(";
      case ExprKind::Case:
        return "CASE(";
      case ExprKind::Coalesce:
        return "COALESCE(";
      case ExprKind::Transform:
        return "TRANSFORM(";
      case ExprKind::Filter:
        return "FILTER(";
      case ExprKind::Compare:
      case ExprKind::And:
      case ExprKind::Or:
      case ExprKind::StructField:
        break;
    }
    return "(";
  }

  [[gnu::noinline]] void open(const Expr& expr) { out_ += start_of(expr); }

  [[gnu::noinline]] void separate(const Expr& expr, size_t index) {
    constexpr std::array kOperators = {" = ",
                                       " <> ",
                                       " < ",
                                       " <= ",
                                       " > ",
                                       " >= ",
                                       " IS NOT DISTINCT FROM ",
                                       " IS DISTINCT FROM "};
    out_ += expr.kind == ExprKind::Compare ? kOperators[std::to_underlying(expr.op)]
            : expr.kind == ExprKind::And   ? " AND "
            : expr.kind == ExprKind::Or    ? " OR "
                                           : ", ";
    if (is_lambda(expr) && index == 1) {
      lambdas_.push_back(expr.field);
    }
  }

  [[gnu::noinline]] void close(const Expr& expr) {
    if (expr.kind == ExprKind::Cast || expr.kind == ExprKind::TryCast) {
      out_ += " AS " + expr.type.name();
    }
    if (!expr.args.empty() || expr.kind == ExprKind::Call) {
      out_ += ')';
    }
    if (expr.kind == ExprKind::StructField) {
      out_ += '.' + structure_of(expr.args[0]->type.nested->children[expr.field].name);
    } else if (expr.kind == ExprKind::Call && expr.type.nested) {
      // The names of a struct's fields are among no arguments.
      out_ += "::" + expr.type.name();
    } else if (is_lambda(expr)) {
      lambdas_.pop_back();
    }
  }

  const ColumnNamer& name_of_;
  std::vector<uint32_t> lambdas_;
  std::string out_;
};

}  // namespace

std::string structure_of(const Expr& expr, const ColumnNamer& name_of) {
  StructureWriter writer(name_of);
  writer.write(expr);
  return writer.take();
}

std::string structure_of(std::string_view name) {
  const bool is_word = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char c) {
    return is_letter(c) || is_digit(c) || c == '_';
  });
  return is_word ? std::string(name) : enclosed(name, '"');
}

}  // namespace tenon
