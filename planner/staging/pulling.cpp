#include <algorithm>

#include "binder/summaries.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"
#include "planner/lowering/placement.h"
#include "planner/staging/decorrelation.h"

namespace tenon::plan {
namespace {

using bound::FromPtr;
using bound::Pick;

/// A tree that reads no outer column, and the conjuncts that were taken out of it.
struct Pulled {
  FromPtr from;
  /// What is left of its WHERE.
  ExprPtr where;
  std::vector<ExprPtr> correlated;
};

/// `inner op outer`, where each reads only its own side.
struct Equality {
  ExprPtr inner;
  ExprPtr outer;
  CompareOp op = CompareOp::Equal;
};

/// Adds outputs to a subquery, so that expressions which leave it can still read its columns.
class Exposer {
 public:
  Exposer(bound::Select select, std::vector<ColumnId> columns, bound::NewColumns new_columns)
      : select(std::move(select)),
        columns_(std::move(columns)),
        own_(bound::offered_ids(*this->select.from)),
        new_columns_(new_columns) {}

  ExprPtr add(const ExprPtr& value, ExprPtr column) {
    select.outputs.push_back({to_sql(*value), value});
    columns_.push_back(column->column);
    return column;
  }

  ExprPtr lifted(const ExprPtr& expr) {
    for (const auto& [id, column] : reads_of(expr)) {
      if (std::ranges::contains(own_, id) && !exposed_.contains(id)) {
        exposed_[id] = add(column, new_columns_.add_for(column));
      }
    }
    return substitute(expr, exposed_);
  }

  FromPtr finish(const bound::From& original) const {
    return bound::make_from(bound::Subquery{std::make_shared<bound::Select>(select), columns_},
                            original.span, original.alias);
  }

  bound::Select select;

 private:
  std::vector<ColumnId> columns_;
  std::vector<ColumnId> own_;
  bound::NewColumns new_columns_;
  ColumnMap exposed_;
};

class Puller {
 public:
  Puller(bound::Query& query, bound::Join join)
      : query_(query),
        columns_(query.column_count),
        outer_(bound::outer_reads(join.right)),
        result_{std::move(join)} {}

  std::optional<Decorrelated> run() {
    const FromPtr right = result_.join.right;
    const auto* subquery = std::get_if<bound::Subquery>(&right->node);
    const auto* group =
        subquery != nullptr ? std::get_if<bound::Group>(&subquery->select->from->node) : nullptr;
    const bool is_done = subquery == nullptr ? pull_joins(right)
                         : group != nullptr && group->keys.empty()
                             ? pull_single_row(*right, *subquery, *group)
                             : pull_rows(*right, *subquery);
    return is_done ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  bool has_outer(const ColumnMap& reads) const {
    return std::ranges::any_of(reads,
                               [&](const auto& read) { return outer_.contains(read.first); });
  }
  bool reads_outer(const ExprPtr& expr) const { return has_outer(reads_of(expr)); }
  bool reads_only_outer(const ExprPtr& expr) const {
    return std::ranges::all_of(reads_of(expr),
                               [&](const auto& read) { return outer_.contains(read.first); });
  }

  std::optional<Equality> as_equality(const Expr& term) const {
    for (size_t inner = 0; term.kind == ExprKind::Compare && is_equality(term.op) && inner < 2;
         ++inner) {
      if (!reads_outer(term.args[inner]) && reads_only_outer(term.args[1 - inner])) {
        return Equality{term.args[inner], term.args[1 - inner], term.op};
      }
    }
    return std::nullopt;
  }

  std::optional<Pulled> pull(const FromPtr& from, const ExprPtr& where) {
    std::optional<Pulled> pulled = pull(from);
    if (pulled) {
      pulled->where = take_correlated(where, pulled->correlated);
    }
    return pulled;
  }

  ExprPtr take_correlated(const ExprPtr& condition, std::vector<ExprPtr>& correlated) const {
    std::vector<ExprPtr> rest;
    for (const ExprPtr& term : terms_of({&condition, 1})) {
      (reads_outer(term) ? correlated : rest).push_back(term);
    }
    return bound::conjunction_of(std::move(rest));
  }

  std::optional<Pulled> pull(const FromPtr& from) {
    if (!has_outer(bound::outer_reads(from))) {
      return Pulled{from};
    }
    std::optional<Pulled> pulled;
    if (const auto* join = std::get_if<bound::Join>(&from->node)) {
      pulled = pull_through(*join);
    } else if (const auto* group = std::get_if<bound::Group>(&from->node)) {
      pulled = group->keys.empty() ? std::nullopt : pull_through(*group, from->span);
    } else if (const auto* subquery = std::get_if<bound::Subquery>(&from->node)) {
      pulled = pull_through(*subquery, *from);
    }
    // Some other part of it reads the outer query too.
    return pulled && has_outer(bound::outer_reads(pulled->from)) ? std::nullopt : pulled;
  }

  /// A conjunct of the right side or of ON can leave only an inner join: in any other it decides
  /// which rows match, and not which are kept.
  std::optional<Pulled> pull_through(bound::Join join) {
    std::optional<Pulled> left = join.kind < JoinKind::Right ? pull(join.left) : std::nullopt;
    if (left && is_plain_inner(join)) {
      const std::optional<Pulled> right = pull(join.right);
      if (!right) {
        return std::nullopt;
      }
      std::ranges::copy(right->correlated, std::back_inserter(left->correlated));
      join.right = right->from;
      join.on = take_correlated(join.on, left->correlated);
    }
    if (left) {
      left->from = joined_to(left->from, std::move(join));
    }
    return left;
  }

  /// The inner side of each equality becomes a key.
  std::optional<Pulled> pull_through(bound::Group group, Span span) {
    std::optional<Pulled> pulled = pull(group.input, group.where);
    if (!pulled) {
      return std::nullopt;
    }
    for (ExprPtr& term : pulled->correlated) {
      if (const std::optional<Equality> equality = as_equality(*term)) {
        const ExprPtr key =
            group.keys.emplace_back(columns_.add_for(equality->inner), equality->inner).result;
        term = make_compare(equality->op, equality->outer, key, term->span);
      } else if (!reads_only_outer(term)) {
        return std::nullopt;
      }
    }
    group.input = pulled->from;
    group.where = std::exchange(pulled->where, nullptr);
    pulled->from = bound::make_from(std::move(group), span);
    return pulled;
  }

  std::optional<Pulled> pull_through(const bound::Subquery& subquery, const bound::From& original) {
    bound::Select select = *subquery.select;
    std::optional<Pulled> pulled =
        select.is_limited() ? std::nullopt : pull(select.from, select.where);
    if (pulled) {
      select.from = pulled->from;
      select.where = std::exchange(pulled->where, nullptr);
      Exposer side(std::move(select), subquery.columns, columns_);
      std::ranges::transform(pulled->correlated, pulled->correlated.begin(),
                             [&](const ExprPtr& term) { return side.lifted(term); });
      pulled->from = side.finish(original);
    }
    return pulled;
  }

  bool pull_joins(const FromPtr& right) {
    std::optional<Pulled> pulled = pull(right);
    if (pulled) {
      pulled->correlated.push_back(result_.join.on);
      result_.join.right = pulled->from;
      result_.join.on = bound::conjunction_of(std::move(pulled->correlated));
    }
    return pulled.has_value();
  }

  /// An aggregate without GROUP BY gives one row for every left row, even where it has no input.
  /// So the join is LEFT, and the select list is computed after it.
  bool pull_single_row(const bound::From& right, const bound::Subquery& subquery,
                       const bound::Group& group) {
    const bound::Select& select = *subquery.select;
    const std::optional<Pulled> pulled =
        select.limit == 0 || select.offset > 0 ? std::nullopt : pull_through(group, right.span);
    if (!pulled || has_outer(bound::outer_reads(pulled->from))) {
      return false;
    }
    Exposer side({pulled->from}, {}, columns_);
    ColumnMap results;
    for (const auto& [result, call] : group.aggregates) {
      results[result->column] = or_of_no_rows(side.lifted(result), call);
    }
    ColumnMap outputs;
    for (size_t index = 0; index < select.outputs.size(); ++index) {
      outputs[subquery.columns[index]] = substitute(select.outputs[index].value, results);
    }
    keep_where(bound::conjunction_of(
                   {substitute(select.where, results), substitute(result_.join.on, outputs)}),
               outputs);

    std::vector<ExprPtr> on;
    std::ranges::transform(pulled->correlated, std::back_inserter(on),
                           [&](const ExprPtr& term) { return side.lifted(term); });
    result_.join = {.kind = JoinKind::Left,
                    .right = side.finish(right),
                    .on = bound::conjunction_of(std::move(on)),
                    .is_implied = true};
    return true;
  }

  /// Does what the join would do with a right side of one row, which `matches` or not.
  void keep_where(const ExprPtr& matches, const ColumnMap& outputs) {
    const JoinKind kind = result_.join.kind;
    if (kind == JoinKind::Anti) {
      result_.conditions.push_back(
          matches ? make_compare(CompareOp::Distinct, matches, make_boolean(true))
                  : make_boolean(false));
    } else if (kind != JoinKind::Left && matches) {
      result_.conditions.push_back(matches);
    }
    for (const auto& [id, value] :
         kind == JoinKind::Inner || kind == JoinKind::Left ? outputs : ColumnMap()) {
      result_.definitions[id] = kind == JoinKind::Left && matches
                                    ? make_case({matches, value, make_null(value->type)})
                                    : value;
    }
  }

  /// Makes the join do what the LIMIT does, and says whether it can.
  bool take_limit(bound::Select& select) {
    bound::Join& join = result_.join;
    const bool has_on = !terms_of({&join.on, 1}).empty();
    const bool only_asks = !has_on && (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti ||
                                       join.pick == Pick::Any);
    if (select.offset > 0 || select.limit == 0) {
      return false;
    }
    if (select.limit && !only_asks) {
      if (select.limit != 1 || (has_on && join.kind != JoinKind::Inner)) {
        return false;
      }
      join.pick = Pick::First;
      result_.conditions.push_back(std::exchange(join.on, nullptr));
    } else {
      select.order.clear();
    }
    select.limit.reset();
    return true;
  }

  bool pull_rows(const bound::From& right, const bound::Subquery& subquery) {
    bound::Select select = *subquery.select;
    std::optional<Pulled> pulled =
        take_limit(select) ? pull(select.from, select.where) : std::nullopt;
    if (!pulled) {
      return false;
    }
    bound::Join& join = result_.join;
    Exposer side({pulled->from, pulled->where}, {}, columns_);
    const ColumnMap lifted = lift_outputs(subquery, side);
    std::vector<ExprPtr> on;
    std::ranges::transform(pulled->correlated, std::back_inserter(on),
                           [&](const ExprPtr& term) { return side.lifted(term); });
    on.push_back(substitute(join.on, lifted));
    join.on = bound::conjunction_of(std::move(on));
    place_order(select.order, side);

    const bool may_miss = join.kind == JoinKind::Left && !lifted.empty();
    const ExprPtr found = may_miss ? side.add(make_boolean(true),
                                              columns_.add(TypeId::Boolean, right.alias + ".found"))
                                   : nullptr;
    for (const auto& [id, value] :
         join.kind == JoinKind::Inner || may_miss ? lifted : ColumnMap()) {
      result_.definitions[id] = found ? make_case({found, value, make_null(value->type)}) : value;
    }
    join.right = side.finish(right);
    return true;
  }

  /// Gives the outputs that are computed after the join: those that read the left side, and those
  /// that could trap on a row which no left row asks for.
  ColumnMap lift_outputs(const bound::Subquery& subquery, Exposer& side) const {
    const ColumnMap read_by_on = reads_of(result_.join.on);
    ColumnMap lifted;
    for (size_t index = 0; index < subquery.columns.size(); ++index) {
      const auto& [name, value] = subquery.select->outputs[index];
      const ColumnId id = subquery.columns[index];
      if (reads_outer(value) || (find_trap(*value) != nullptr && !read_by_on.contains(id))) {
        lifted[id] = side.lifted(value);
      } else {
        side.add(value, make_column(id, value->type, name));
      }
    }
    return lifted;
  }

  /// A table is sorted once, so that the first match is the best. Otherwise matches are compared.
  void place_order(const std::vector<bound::OrderKey>& order, Exposer& side) {
    const auto is_per_pair = [&](const bound::OrderKey& key) {
      return reads_outer(key.value) || reads_clock(*key.value) || find_trap(*key.value) != nullptr;
    };
    if (std::ranges::none_of(order, is_per_pair) && !has_stream(query_, side.select.from)) {
      side.select.order = order;
      return;
    }
    for (const auto& [value, direction] : order) {
      result_.join.order.push_back({side.lifted(value), direction});
    }
  }

  const bound::Query& query_;
  bound::NewColumns columns_;
  ColumnMap outer_;
  Decorrelated result_;
};

ExprPtr where_of(const bound::From& from) {
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    return subquery->select->where;
  }
  if (const auto* group = std::get_if<bound::Group>(&from.node)) {
    return group->where;
  }
  const auto* over = std::get_if<bound::Over>(&from.node);
  return over != nullptr ? over->where : nullptr;
}

}  // namespace

void check_correlated_traps(const bound::Query& query, const FromPtr& right) {
  const ColumnMap outer =
      query.settings.eager_single_side_traps ? ColumnMap() : bound::outer_reads(right);
  const auto count_outer = [&](const ColumnMap& reads) -> size_t {
    return std::ranges::count_if(reads,
                                 [&](const auto& read) { return outer.contains(read.first); });
  };
  bound::for_each_node(right, [&](const bound::From& from) {
    const ExprPtr where = where_of(from);
    for (const Conjunct& conjunct :
         split_conjuncts(count_outer(reads_of(where)) > 0 ? where : nullptr, Clause::Where)) {
      const ColumnMap reads = reads_of(conjunct.expr);
      if (conjunct.trap && !reads.empty() && count_outer(reads) % reads.size() == 0) {
        refuse_single_side_trap(conjunct);
      }
    }
  });
}

std::optional<Decorrelated> pull_correlation(bound::Query& query, bound::Join join) {
  return join.form == bound::JoinForm::Plain ? Puller(query, std::move(join)).run() : std::nullopt;
}

}  // namespace tenon::plan
