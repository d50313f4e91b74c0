#pragma once

#include <functional>

#include "binder/resolve/budget.h"
#include "binder/resolve/references.h"
#include "binder/tree.h"

namespace tenon::resolve {

/// What the parts of one SELECT need of the query around them.
struct Nesting {
  /// Binds a subquery that the plan will hold `copies` times.
  std::function<std::shared_ptr<bound::Select>(const ast::Query& query, const OuterScope* outer,
                                               size_t copies)>
      bind_query;
  /// Gives a select the columns by which it is read, as Column nodes.
  std::function<std::vector<ExprPtr>(bound::Subquery& subquery)> add_columns;
  bound::NewColumns columns;
  Budget& budget;
};

/// The subqueries in the expressions of one SELECT or ON. Each stands in its expression as columns
/// of a join, which waits here until it is known whether it comes before or after a grouping.
class Subqueries {
 public:
  explicit Subqueries(const Nesting& nesting) : nesting_(nesting) {}

  ExprPtr bind(const ast::Expr& expr, const Names& names);

  /// Whether a conjunct of WHERE is EXISTS, NOT EXISTS or IN of a subquery.
  static bool is_filter(const ast::Expr& conjunct);
  /// The SEMI or ANTI join that does what such a conjunct does, without its left side.
  bound::Join bind_filter(const ast::Expr& conjunct, const Names& names);

  /// `from` with the joins whose columns are among `reads` and not yet in it. `map` rewrites what
  /// those joins read.
  bound::FromPtr attach(bound::FromPtr from, const ColumnMap& reads,
                        const bound::ExprMap& map = std::identity()) const;
  /// For those in the ON of `join`.
  void attach_to_sides(bound::Join& join) const;
  /// `reads`, and all that their subqueries read.
  ColumnMap with_indirect(ColumnMap reads) const;

  /// Of its ON and of its right side, without the columns of that side.
  static ColumnMap reads_of_join(const bound::Join& join);

 private:
  struct Side {
    bound::FromPtr from;
    std::vector<ExprPtr> columns;
  };

  std::shared_ptr<bound::Select> bind_select(const ast::Expr& expr, const Names& names,
                                             size_t columns, size_t copies = 1) const;
  Side side_of(bound::SelectPtr select, Span span) const;
  Side existence_of(const ast::Expr& expr, const Names& names) const;
  ExprPtr add_test(const Side& side, size_t marker, ExprPtr on);
  ExprPtr bind_any(const ast::Expr& expr, const Names& names);

  const Nesting& nesting_;
  /// Without their left sides. One reads only those before it.
  std::vector<bound::Join> joins_;
};

}  // namespace tenon::resolve
