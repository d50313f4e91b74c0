#include "binder/resolve/untyped.h"

#include <set>

#include "binder/tree.h"
#include "common/nested_type.h"

namespace tenon::resolve {
namespace {

bool has_no_type(const Type& type) {
  return type.id == TypeId::Null || is_arrow_null(type);
}

/// A literal's type is only as wide as that literal, and later rows may bring any number.
Type wide_enough(const Type& met) {
  if (met.id == TypeId::Decimal || met.is_floating()) {
    return TypeId::Double;
  }
  return met.is_integer() && met.id != TypeId::UBigInt ? TypeId::BigInt : met;
}

}  // namespace

/// What a select does with its untyped columns.
struct InferredColumns::Uses {
  void add(const bound::FromPtr& from) {
    // Only a select list can pass a column on without looking at it.
    const auto* subquery = std::get_if<bound::Subquery>(&from->node);
    const bool only_passes = subquery != nullptr && subquery->select->order.empty();
    const auto add_input = [&](const bound::FromPtr& input) {
      add(input);
      return input;
    };
    bound::map_parts(from, add_input, [&](const ExprPtr& expr) {
      if (expr->untyped && !only_passes) {
        computed_on.insert(expr->column);
      }
      add(expr);
      return expr;
    });
  }

  void add(const ExprPtr& expr) {
    if (expr == nullptr) {
      return;
    }
    for (const ExprPtr& arg : expr->args) {
      if (arg->untyped) {
        computed_on.insert(arg->column);
      }
      if (arg->untyped && expr->kind == ExprKind::Cast && expr->implicit) {
        needed.emplace(arg->column, expr->type);
      }
      add(arg);
    }
  }

  std::map<ColumnId, Type> needed;
  std::set<ColumnId> computed_on;
};

Schema InferredColumns::columns_of(size_t index, const bound::Relation& relation, bool drives) {
  const auto [known, is_new] = columns_.try_emplace(index);
  if (is_new && environment_.infer_columns) {
    known->second = environment_.infer_columns(relation, drives);
  }
  Schema columns = known->second;
  for (Field& column : columns) {
    if (column.type.id == TypeId::Null || (is_arrow_null(column.type) && !is_final_)) {
      // What is only passed from JSON to JSON may yet be anything.
      column.type = is_final_ && environment_.writes_json ? TypeId::LooseJson : TypeId::Varchar;
    }
  }
  return columns;
}

void InferredColumns::note(const bound::Scan& scan) {
  for (size_t i = 0; !is_final_ && columns_.contains(scan.relation) && i < scan.columns.size();
       ++i) {
    if (has_no_type(type_at({scan.relation, i}))) {
      untyped_[scan.columns[i]] = {scan.relation, i};
    }
  }
}

void InferredColumns::note(const bound::Subquery& subquery) {
  for (size_t i = 0; i < subquery.columns.size(); ++i) {
    if (const Expr& value = *subquery.select->outputs[i].value; value.untyped) {
      untyped_[subquery.columns[i]] = untyped_.at(value.column);
    }
  }
}

bool InferredColumns::settle(const bound::Select& select) {
  const std::map<ColumnId, Place> untyped = std::exchange(untyped_, {});
  if (untyped.empty()) {
    return false;
  }
  Uses uses;
  uses.add(bound::make_from(bound::Subquery{std::make_shared<bound::Select>(select)}, {}));
  for (const auto& [column, type] : uses.needed) {
    if (Type& own = type_at(untyped.at(column)); has_no_type(own)) {
      own = wide_enough(type);
    }
  }
  // Two untyped columns that meet stay open for as long as either may yet get a type.
  is_final_ = uses.needed.empty();
  for (const ColumnId column : is_final_ ? uses.computed_on : std::set<ColumnId>()) {
    type_at(untyped.at(column)) = TypeId::Varchar;
  }
  return true;
}

}  // namespace tenon::resolve
