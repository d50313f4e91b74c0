#include <algorithm>
#include <array>

#include "binder/expr_facts.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/convert.h"
#include "common/text/scanner.h"
#include "functions/function.h"

namespace tenon {
namespace {

/// How tightly an operator binds.
enum Level : uint8_t {
  kOr,
  kAnd,
  kNot,
  kIs,
  kCompare,
  kLike,
  kArrow,
  kOther,
  kSum,
  kProduct,
  kPrefix,
  kAtom
};

struct Infix {
  std::string_view name;
  std::string_view shown;
  Level level;
};

constexpr std::array kInfixes = {
    Infix{"+", "+", kSum},
    Infix{"-", "-", kSum},
    Infix{"*", "*", kProduct},
    Infix{"/", "/", kProduct},
    Infix{"//", "//", kProduct},
    Infix{"%", "%", kProduct},
    Infix{"&", "&", kOther},
    Infix{"|", "|", kOther},
    Infix{"<<", "<<", kOther},
    Infix{">>", ">>", kOther},
    Infix{"||", "||", kOther},
    Infix{"<<=", "<<=", kOther},
    Infix{">>=", ">>=", kOther},
    Infix{"<@", "<@", kOther},
    Infix{"json_extract", "->", kArrow},
    Infix{"json_extract_string", "->>", kArrow},
    Infix{"~~", "LIKE", kLike},
    Infix{"!~~", "NOT LIKE", kLike},
    Infix{"~~*", "ILIKE", kLike},
    Infix{"!~~*", "NOT ILIKE", kLike},
};

/// In the order of CompareOp.
constexpr std::array<std::string_view, 8> kComparisons = {
    " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT DISTINCT FROM ", " IS DISTINCT FROM "};

const Infix* infix_of(const Expr& call) {
  const auto* found = std::ranges::find(kInfixes, call.function->name(), &Infix::name);
  return call.args.size() == 2 && found != kInfixes.end() ? found : nullptr;
}

bool is_prefix(const Expr& call) {
  return call.args.size() == 1 && !is_letter(call.function->name()[0]);
}

/// `IS NOT NULL` and `NOT IN` hold their negation within.
bool absorbs_not(const Expr& expr) {
  return expr.kind == ExprKind::IsNull || expr.kind == ExprKind::In;
}

Level level_of(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Or:
      return kOr;
    case ExprKind::And:
      return kAnd;
    case ExprKind::Not:
      return absorbs_not(*expr.args[0]) ? level_of(*expr.args[0]) : kNot;
    case ExprKind::IsNull:
      return kIs;
    case ExprKind::Compare:
      return expr.op >= CompareOp::NotDistinct ? kIs : kCompare;
    case ExprKind::In:
      return kLike;
    case ExprKind::Call:
      if (const Infix* infix = infix_of(expr)) {
        return infix->level;
      }
      return is_prefix(expr) ? (expr.function->name() == "~" ? kOther : kPrefix) : kAtom;
    default:
      return kAtom;
  }
}

std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char c : printable(text)) {
    result.append(c == '\'' ? 2 : 1, c);
  }
  return result + "'";
}

std::string constant_text(const Value& value) {
  const Type& type = value.type();
  if (value.is_null()) {
    return "NULL";
  }
  if (type.id == TypeId::Boolean) {
    return value.datum().as<bool>() ? "TRUE" : "FALSE";
  }
  std::string text = format_value(type, value.datum());
  if (type.is_numeric() && is_digit(text.back())) {
    return text;
  }
  if (type.id == TypeId::Varchar) {
    return in_quotes(text);
  }
  if (type.nested) {
    return in_quotes(text) + "::" + type.name();
  }
  return (type.id == TypeId::TimestampTz ? "TIMESTAMPTZ" : type.name()) + " " + in_quotes(text);
}

/// One between two forms of what SQL calls one type.
[[gnu::noinline]] bool is_hidden_cast(const Expr& expr) {
  if (expr.kind != ExprKind::Cast || !expr.implicit) {
    return false;
  }
  const Type& from = expr.args[0]->type;
  return from.id == TypeId::LooseJson || (from.nested && from.name() == expr.type.name());
}

/// Appends to one string, so that the recursive frames hold none.
class Printer {
 public:
  std::string take() { return std::move(out_); }

  void print(const Expr& expr, int least = kOr) {
    if (is_hidden_cast(expr)) {
      return print(*expr.args[0], least);
    }
    const bool wrapped = level_of(expr) < least;
    write(wrapped ? "(" : "");
    print_bare(expr);
    write(wrapped ? ")" : "");
  }

 private:
  [[gnu::noinline]] void write(std::string_view text) { out_ += text; }

  void print_list(std::span<const ExprPtr> items, std::string_view separator, int least = kOr) {
    for (size_t i = 0; i < items.size(); ++i) {
      write(i == 0 ? "" : separator);
      print(*items[i], least);
    }
  }

  void print_applied(std::string_view name, std::span<const ExprPtr> args) {
    write(name);
    write("(");
    print_list(args, ", ");
    write(")");
  }

  [[gnu::noinline]] void write_leaf(const Expr& expr) {
    write(expr.kind == ExprKind::Constant ? constant_text(expr.constant) : expr.label);
  }

  [[gnu::noinline]] void write_suffix(const Expr& expr) {
    write(expr.kind == ExprKind::StructField
              ? "." + printable(expr.args[0]->type.nested->children[expr.field].name)
              : " AS " + expr.type.name() + ")");
  }

  void print_call(const Expr& call) {
    if (const Infix* infix = infix_of(call)) {
      print(*call.args[0], infix->level == kLike ? kOther : infix->level);
      write(" ");
      write(infix->shown);
      write(" ");
      print(*call.args[1], infix->level == kArrow ? kAtom : infix->level + 1);
    } else if (is_prefix(call)) {
      write(call.function->name());
      // Two minus signs would begin a comment.
      print(*call.args[0], kAtom + (call.args[0]->kind == ExprKind::Constant ? 1 : 0));
    } else if (call.function->name() == "list_value") {
      write("[");
      print_list(call.args, ", ");
      write("]");
    } else if (call.function->name() == "struct_pack") {
      print_struct(call);
    } else {
      print_applied(call.function->name(), call.args);
    }
  }

  [[gnu::noinline]] void print_struct(const Expr& call) {
    for (size_t i = 0; i < call.args.size(); ++i) {
      write((i == 0 ? "{" : ", ") + in_quotes(call.type.nested->children[i].name) + ": ");
      print(*call.args[i]);
    }
    write("}");
  }

  void print_lambda(const Expr& expr) {
    write(expr.kind == ExprKind::Filter ? "list_filter(" : "list_transform(");
    print(*expr.args[0]);
    write(", lambda ");
    write(expr.label);
    write(": ");
    print(*expr.args[1]);
    write(")");
  }

  void print_test(const Expr& test, bool negated) {
    print(*test.args[0], kOther);
    if (test.kind == ExprKind::IsNull) {
      write(negated ? " IS NOT NULL" : " IS NULL");
    } else {
      print_applied(negated ? " NOT IN " : " IN ", std::span(test.args).subspan(1));
    }
  }

  void print_case(const Expr& expr) {
    write("CASE");
    for (size_t i = 0; i + 1 < expr.args.size(); ++i) {
      write(i % 2 == 0 ? " WHEN " : " THEN ");
      print(*expr.args[i]);
    }
    const Expr& otherwise = *expr.args.back();
    if (otherwise.kind != ExprKind::Constant || !otherwise.constant.is_null()) {
      write(" ELSE ");
      print(otherwise);
    }
    write(" END");
  }

  void print_bare(const Expr& expr) {
    switch (expr.kind) {
      case ExprKind::Constant:
      case ExprKind::Column:
      case ExprKind::Element:
      case ExprKind::Place:
        return write_leaf(expr);
      case ExprKind::Transform:
      case ExprKind::Filter:
        return print_lambda(expr);
      case ExprKind::Cast:
      case ExprKind::TryCast:
        write(expr.kind == ExprKind::Cast ? "CAST(" : "TRY_CAST(");
        print(*expr.args[0]);
        return write_suffix(expr);
      case ExprKind::StructField:
        print(*expr.args[0], kAtom);
        return write_suffix(expr);
      case ExprKind::Try:
        return print_applied("TRY", expr.args);
      case ExprKind::Coalesce:
        return print_applied("COALESCE", expr.args);
      case ExprKind::Call:
        return print_call(expr);
      case ExprKind::Compare:
        return print_list(expr.args, kComparisons[static_cast<size_t>(expr.op)], kOther);
      case ExprKind::And:
        return print_list(expr.args, " AND ", kAnd);
      case ExprKind::Or:
        return print_list(expr.args, " OR ", kOr);
      case ExprKind::Not:
        if (absorbs_not(*expr.args[0])) {
          return print_test(*expr.args[0], true);
        }
        write("NOT ");
        return print(*expr.args[0], kOther);
      case ExprKind::IsNull:
      case ExprKind::In:
        return print_test(expr, false);
      case ExprKind::Case:
        return print_case(expr);
    }
  }

  std::string out_;
};

}  // namespace

std::string to_sql(const Expr& expr) {
  Printer printer;
  printer.print(expr);
  return printer.take();
}

}  // namespace tenon
