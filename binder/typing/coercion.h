#pragma once

#include <optional>

#include "binder/expr.h"

/// DuckDB's rules for what may be cast without being asked, and to what.
namespace tenon::typing {

/// A type, and whether it may still change because its value is a bare literal.
struct Candidate {
  Type type;
  /// An integer or a string.
  const Value* literal = nullptr;
  /// A column that has shown no value.
  bool untyped = false;

  Candidate(Type type) : type(std::move(type)) {}
  explicit Candidate(const Expr& expr);

  bool is_string_literal() const { return literal != nullptr && type.id == TypeId::Varchar; }
  bool takes_any_type() const { return untyped || is_string_literal(); }
  bool is_integer_literal() const { return literal != nullptr && type.is_integer(); }
};

/// The overload whose arguments cost least is chosen. Nothing if the cast must be written.
std::optional<int> implicit_cast_cost(const Candidate& from, TypeId to);

/// The type that holds both, as for the branches of a CASE.
std::optional<Type> wider_type(const Candidate& left, const Candidate& right);

enum class Comparison { Equality, Order };

/// The type in which the two are compared. Equality takes more pairs than order does.
std::optional<Type> comparison_type(const Candidate& left, const Candidate& right, Comparison kind);

}  // namespace tenon::typing
