#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/value.h"

namespace tenon {

/// A row of the function table, in common/functions/.
struct Function;

/// Names one column of one occurrence of a relation, in the whole query.
using ColumnId = uint32_t;

enum class ExprKind : uint8_t {
  Constant,
  Column,
  Cast,     ///< Of args[0] to `type`.
  TryCast,  ///< NULL where the cast fails; a trap in its argument is still a trap.
  Try,      ///< NULL where anything in args[0] traps.
  Call,     ///< Of `function`; operators are calls too.
  Compare,  ///< Of two arguments of one type.
  And,      ///< Of two or more arguments.
  Or,       ///< Of two or more arguments.
  Not,
  IsNull,
  In,    ///< args[0] against the rest, all of one type.
  Case,  ///< WHEN and THEN in pairs, then ELSE.
  Coalesce,
  StructField,  ///< Field `field` of args[0].
  Transform,    ///< The list of args[1] for each element of args[0]. `field` names the lambda.
  Filter,       ///< The same, but keeps the elements for which args[1] is true.
  Element,      ///< The element that the nearest lambda around it of the name `field` is at.
  Place,        ///< The place of that element, from 1.
};

enum class CompareOp : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  NotDistinct,
  Distinct,
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// A typed expression in which every cast is explicit. Nodes are immutable and may be shared.
/// BETWEEN is an And of two Compares. Make nodes with binder/typing.h.
struct Expr {
  ExprKind kind = ExprKind::Constant;
  Type type;
  std::vector<ExprPtr> args;
  Span span;

  Value constant;
  ColumnId column = 0;
  /// How a Column is shown: `alias.name`. Also the names of a lambda's parameters.
  std::string label;
  const Function* function = nullptr;
  CompareOp op = CompareOp::Equal;
  uint32_t field = 0;
  /// The Cast was not written by the user.
  bool implicit = false;
  /// The Constant is a bare literal, which may still adopt the type of what it meets.
  bool literal = false;
  /// That literal is the value of a `$name`, which no cast may round unless it is written.
  bool parameter = false;
  /// The Column has shown no value, so it too may adopt a type. See binder/resolve/untyped.h.
  bool untyped = false;

  /// The height and the node count of the tree, by which its size is limited.
  uint32_t depth = 1;
  uint32_t weight = 1;
};

}  // namespace tenon
