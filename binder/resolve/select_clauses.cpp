#include "binder/resolve/select_clauses.h"

#include <algorithm>

#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/select_list.h"
#include "binder/resolve/summary_calls.h"
#include "binder/resolve/unnests.h"
#include "binder/summaries.h"
#include "binder/typing.h"

namespace tenon::resolve {
namespace {

/// Matches `row_number() OVER (...) = 1`, and `<= 1`.
bool keeps_first_row(const Expr& condition, const bound::WindowCall& call) {
  return call.function == WindowFunction::RowNumber && condition.kind == ExprKind::Compare &&
         (condition.op == CompareOp::Equal || condition.op == CompareOp::LessEqual) &&
         same_expr(*condition.args[0], *call.result) &&
         condition.args[1]->constant == Value(TypeId::BigInt, Datum::of<int64_t>(1));
}

/// Binds each clause over the columns of FROM, and then stacks what they ask for in SQL's order:
/// WHERE, the grouping, HAVING, the windows, QUALIFY, DISTINCT and ORDER BY.
class ClauseBinder {
 public:
  ClauseBinder(const ast::Query& query, const BoundSource& from, const OuterScope* outer,
               const Nesting& nesting, ColumnId first_own)
      : query_(query),
        nesting_(nesting),
        columns_(nesting.columns),
        subqueries_(nesting),
        calls_(nesting, query.windows, first_own),
        unnests_(nesting.columns),
        names_{&from.scope, nullptr, outer, &subqueries_, &calls_, nullptr, &unnests_},
        list_(query, names_, nesting.budget),
        select_{.from = from.from} {
    names_.aliases = &list_.aliases();
  }

  bound::Select bind() {
    const std::vector<ColumnId> from_columns = bound::offered_ids(*select_.from);
    ungrouped_ = {from_columns.begin(), from_columns.end()};
    bind_where();
    bind_keys();
    const ExprPtr having = bind_having();
    const ExprPtr qualify = query_.qualify ? make_condition(bind(*query_.qualify)) : nullptr;
    bind_order();
    std::vector<ExprPtr> distinct_on;
    for (const ast::ExprPtr& key : query_.distinct_on) {
      distinct_on.push_back(make_key(bind_item_or_expression(*key, "DISTINCT ON"), "DISTINCT on"));
    }

    if (query_.group_by || having || !keys_.empty() || !calls_.aggregates.empty()) {
      add_group(having);
    }
    if (qualify || !calls_.windows.empty()) {
      add_windows(qualify);
    }
    select_.from =
        unnests_.attach(select_.from, [this](const ExprPtr& list) { return made_ready(list); });
    for (const auto& [name, value] : list_.outputs) {
      select_.outputs.push_back({name, made_ready(value)});
    }
    for (bound::OrderKey& key : select_.order) {
      key.value = made_ready(key.value);
    }
    std::ranges::transform(distinct_on, distinct_on.begin(),
                           [&](const ExprPtr& key) { return made_ready(key); });
    return query_.distinct ? bound::distinct_rows(std::move(select_), distinct_on, columns_)
                           : std::move(select_);
  }

 private:
  ExprPtr bind(const ast::Expr& expr) { return bind_expression(expr, names_, nesting_.budget); }

  ColumnMap all_reads(const ExprPtr& expr) const {
    return subqueries_.with_indirect(reads_of(expr));
  }

  void forbid_calls(const ColumnMap& reads, std::string_view place) const {
    calls_.forbid_aggregates(reads, place);
    calls_.forbid_windows(reads, place);
    unnests_.forbid(reads);
  }

  void bind_where() {
    if (!query_.where) {
      return;
    }
    const std::span<const ast::ExprPtr> conjuncts =
        query_.where->kind == ast::ExprKind::And ? query_.where->args : std::span(&query_.where, 1);
    if (std::ranges::none_of(
            conjuncts, [](const ast::ExprPtr& each) { return Subqueries::is_filter(*each); })) {
      select_.where = make_condition(bind(*query_.where));
    } else {
      select_.where = bind_conjuncts(conjuncts);
    }
    forbid_calls(all_reads(select_.where), "in WHERE");
    select_.where = made_ready(select_.where);
  }

  /// Makes joins of those that can be joins, and gives the others.
  ExprPtr bind_conjuncts(std::span<const ast::ExprPtr> conjuncts) {
    std::vector<ExprPtr> others;
    for (const ast::ExprPtr& conjunct : conjuncts) {
      if (!Subqueries::is_filter(*conjunct)) {
        others.push_back(make_condition(bind(*conjunct)));
        continue;
      }
      bound::Join join = subqueries_.bind_filter(*conjunct, names_);
      const ColumnMap reads = Subqueries::reads_of_join(join);
      forbid_calls(subqueries_.with_indirect(reads), "in WHERE");
      join.left = subqueries_.attach(select_.from, reads);
      select_.from = bound::make_from(std::move(join), select_.from->span);
    }
    return bound::conjunction_of(std::move(others));
  }

  void add_key(const ExprPtr& value) {
    forbid_calls(all_reads(value), "in GROUP BY");
    const ExprPtr key = make_key(value, "grouping by");
    const ExprPtr result = bound::add_key(keys_, made_ready(key), columns_);
    known_.push_back({result, key});
    if (value->type.nested && key->type != value->type) {
      known_.push_back({first_of_group(value), value});
    }
  }

  /// For a value that its key does not give back.
  ExprPtr first_of_group(const ExprPtr& value) {
    const bound::AggregateCall first{make_aggregate("first", {value}, value->span)};
    return calls_.aggregates.emplace_back(columns_.add_for(first.call), first).result;
  }

  void bind_keys() {
    for (size_t index = 0; query_.group_by && index < query_.group_by->size(); ++index) {
      const ast::Expr& key = *(*query_.group_by)[index];
      if (key.kind == ast::ExprKind::Call && (key.text == "rollup" || key.text == "cube")) {
        refuse(key.text == "cube" ? "CUBE" : "ROLLUP", key.span,
               "write a UNION ALL of the groupings");
      }
      const std::optional<size_t> item = list_.find_by_position(key, "GROUP BY");
      add_key(item ? list_.outputs[*item].value : bind(key));
    }
    for (size_t item = 0; query_.group_by_all && item < list_.outputs.size(); ++item) {
      const ExprPtr& value = list_.outputs[item].value;
      const ColumnMap reads = all_reads(value);
      unnests_.forbid(reads);
      const auto is_of_from = [&](const auto& read) { return ungrouped_.contains(read.first); };
      if (reads.empty() ? list_.is_of_columns(item)
                        : !calls_.has_result_in(reads) && std::ranges::any_of(reads, is_of_from)) {
        add_key(value);
      }
    }
  }

  ExprPtr bind_having() {
    if (!query_.having) {
      return nullptr;
    }
    Names names = names_;
    names.keys = &known_;
    ExprPtr having = make_condition(bind_expression(*query_.having, names, nesting_.budget));
    calls_.forbid_windows(all_reads(having), "in HAVING");
    return having;
  }

  ExprPtr bind_item_or_expression(const ast::Expr& expr, std::string_view clause) {
    const std::optional<size_t> item =
        list_.find_by_position(expr, clause).or_else([&] { return list_.find_by_name(expr); });
    return item ? list_.outputs[*item].value : bind(expr);
  }

  void bind_order() {
    const auto add = [&](const ExprPtr& value, const ast::OrderItem& item) {
      select_.order.push_back({make_order_key(value), direction_of(item)});
    };
    for (const ast::OrderItem& item : query_.order) {
      if (item.value == nullptr) {
        std::ranges::for_each(list_.outputs,
                              [&](const bound::Output& each) { add(each.value, item); });
        continue;
      }
      if (!list_.find_by_position(*item.value, "ORDER BY")) {
        refuse_literal_order(*item.value);
      }
      add(bind_item_or_expression(*item.value, "ORDER BY"), item);
    }
  }

  /// `expr` over the keys of the grouping, if there is one yet.
  ExprPtr regrouped(const ExprPtr& expr) const {
    if (!is_grouped_) {
      return expr;
    }
    ExprPtr result = bound::over_keys(expr, known_);
    for (const auto& [id, column] : reads_of(result)) {
      if (ungrouped_.contains(id)) {
        fail_with_hint(column->span, "or write any_value(...) around it, or GROUP BY ALL",
                       "{} must be in GROUP BY or within an aggregate", column->label);
      }
    }
    return result;
  }

  /// `expr` as the rows so far can compute it. The subqueries that it needs are joined to them.
  ExprPtr made_ready(const ExprPtr& expr) {
    if (expr == nullptr) {
      return nullptr;
    }
    unnests_.forbid(all_reads(expr));
    ExprPtr result = regrouped(expr);
    select_.from = subqueries_.attach(select_.from, reads_of(result),
                                      [this](const ExprPtr& each) { return regrouped(each); });
    return result;
  }

  void add_group(const ExprPtr& having) {
    for (bound::Group::Aggregated& aggregated : calls_.aggregates) {
      bound::map_exprs(aggregated.call, [this](const ExprPtr& expr) { return made_ready(expr); });
    }
    select_.from = bound::make_group({select_.from, select_.where, keys_, calls_.aggregates},
                                     query_.span, columns_);
    for (const bound::Group::Key& key : keys_) {
      ungrouped_.erase(key.result->column);
    }
    is_grouped_ = true;
    select_.where = made_ready(having);
  }

  void add_windows(const ExprPtr& qualify) {
    if (calls_.windows.empty()) {
      fail(query_.qualify->span,
           "QUALIFY needs a window function, in itself or in the select list");
    }
    for (bound::WindowCall& call : calls_.windows) {
      bound::map_exprs(call, [this](const ExprPtr& expr) { return made_ready(expr); });
    }
    if (const bound::WindowCall& call = calls_.windows[0];
        calls_.windows.size() == 1 && qualify && keeps_first_row(*qualify, call)) {
      select_.from = bound::with_best_matches(select_, call.partition, call.order);
    }
    select_.from =
        bound::make_from(bound::Over{select_.from, select_.where, calls_.windows}, query_.span);
    select_.where = made_ready(qualify);
  }

  const ast::Query& query_;
  const Nesting& nesting_;
  bound::NewColumns columns_;
  Subqueries subqueries_;
  SummaryCalls calls_;
  Unnests unnests_;
  Names names_;
  SelectList list_;
  /// Its `from` and `where` are the rows so far.
  bound::Select select_;
  std::vector<bound::Group::Key> keys_;
  /// What has one value in each group: the keys, and the nested values that they were made of.
  std::vector<bound::Group::Key> known_;
  /// The columns of FROM that are not keys of the grouping.
  std::set<ColumnId> ungrouped_;
  bool is_grouped_ = false;
};

}  // namespace

bound::Select bind_clauses(const ast::Query& query, const BoundSource& from,
                           const OuterScope* outer, const Nesting& nesting, ColumnId first_own) {
  // Subqueries recurse through here, so it is kept off the stack.
  return std::make_unique<ClauseBinder>(query, from, outer, nesting, first_own)->bind();
}

}  // namespace tenon::resolve
