#pragma once

#include "binder/resolve/subqueries.h"

namespace tenon::resolve {

/// Whether `expr` calls an aggregate or a window function.
bool is_summary_call(const ast::Expr& expr);

Direction direction_of(const ast::OrderItem& item);

/// The aggregates and window functions of one SELECT. Each stands in its expression as a column.
class SummaryCalls {
 public:
  /// Columns from `first_own` on belong to this SELECT, and earlier ones to an outer query.
  SummaryCalls(const Nesting& nesting, std::span<const ast::NamedWindow> named, ColumnId first_own)
      : nesting_(nesting), columns_(nesting.columns), named_(named), first_own_(first_own) {}

  ExprPtr bind(const ast::Expr& call, Names names);

  /// Each throws if one of `reads` is the result of such a call. `place` is as `in WHERE`.
  void forbid_aggregates(const ColumnMap& reads, std::string_view place) const;
  void forbid_windows(const ColumnMap& reads, std::string_view place) const;
  bool has_result_in(const ColumnMap& reads) const;

  std::vector<bound::Group::Aggregated> aggregates;
  std::vector<bound::WindowCall> windows;

 private:
  // summary_calls.cpp
  std::vector<ExprPtr> bind_arguments(const ast::Expr& call, const Names& names) const;
  std::vector<bound::OrderKey> bind_order(const ast::Order& order, const Names& names) const;
  bound::AggregateCall bind_aggregate(const ast::Expr& call, std::vector<ExprPtr> arguments,
                                      const Names& names) const;
  ExprPtr add_aggregate(bound::AggregateCall call, const Names& names);
  ExprPtr expand_json_group(const ast::Expr& call, const Names& names);
  ExprPtr expand_macro(const ast::Expr& call, const Names& names);

  // window_calls.cpp
  ExprPtr add_window(const ast::Expr& call, std::vector<ExprPtr> arguments, const Names& names);
  void bind_frame(const ast::Window& written, const Names& names, bound::WindowCall& call) const;

  const Nesting& nesting_;
  bound::NewColumns columns_;
  std::span<const ast::NamedWindow> named_;
  ColumnId first_own_;
};

}  // namespace tenon::resolve
