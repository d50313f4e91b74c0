#include "planner/staging/drafts.h"

#include <algorithm>

#include <fmt/format.h>

#include "binder/summaries.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "frontend/nodes.h"
#include "functions/function.h"
#include "planner/staging/decorrelation.h"
#include "planner/staging/estimates.h"
#include "planner/staging/join_order.h"
#include "planner/staging/key_filters.h"

namespace tenon::plan {
namespace {

using bound::FromPtr;

/// So that the deepest query fits a small stack.
constexpr size_t kMostNestedStages = 64;

/// Whether the result can show in which order some rows come. Ties of ORDER BY do not count.
enum class RowOrder : uint8_t { Seen, Hidden };

bool same_window(const bound::WindowCall& left, const bound::WindowCall& right) {
  const auto same = [](const ExprPtr& one, const ExprPtr& other) {
    return same_expr(*one, *other);
  };
  const auto same_key = [&](const bound::OrderKey& one, const bound::OrderKey& other) {
    return one.direction == other.direction && same(one.value, other.value);
  };
  return std::ranges::equal(left.partition, right.partition, same) &&
         std::ranges::equal(left.order, right.order, same_key);
}

bool only_asks(const bound::Join& join) {
  return join.kind == JoinKind::Semi || join.kind == JoinKind::Anti ||
         join.pick == bound::Pick::Any;
}

/// A table that is in the order of the best match needs no comparing of matches.
void sort_side_once(const bound::Query& query, bound::Join& join) {
  const std::vector<ColumnId> own = bound::offered_ids(*join.right);
  const auto is_of_side = [&](const bound::OrderKey& key) {
    return find_trap(*key.value) == nullptr && !reads_clock(*key.value) &&
           std::ranges::all_of(reads_of(key.value), [&](const auto& read) {
             return std::ranges::contains(own, read.first);
           });
  };
  if (join.order.empty() || !std::ranges::all_of(join.order, is_of_side) ||
      has_stream(query, join.right)) {
    return;
  }
  const std::vector<ExprPtr> columns = bound::offered_columns(query.relations, *join.right);
  bound::Select sorted{.from = join.right,
                       .outputs = bound::as_outputs(columns),
                       .order = std::exchange(join.order, {})};
  join.right =
      bound::make_subquery(std::move(sorted), columns, join.right->span, join.right->alias);
}

/// Replaces all that is no scan, subquery or plain join by the scan of a stage. Its parts are not
/// inlined, so that a level of nesting takes only the stack that it needs.
class Drafter {
 public:
  Drafter(bound::Query& query, const Thresholds& thresholds)
      : query_(query), columns_(query.column_count), least_rows_(thresholds.planned_rows) {}

  std::vector<Draft> run() {
    bound::Select last = flatten(query_.select, RowOrder::Seen);
    drafts_.push_back({std::move(last)});
    return std::move(drafts_);
  }

 private:
  /// The rows of a FROM clause so far, and the conjuncts of its WHERE that are yet to be applied.
  struct Chain {
    Rows rows;
    std::vector<ExprPtr> pending;
    RowOrder order = RowOrder::Seen;
    /// A later RIGHT or FULL join can bring back, as NULLs, the rows that WHERE would drop here.
    size_t outer_joins_to_come = 0;
  };

  /// Adds stages that give one relation, and gives its scan. That offers `columns`.
  [[gnu::noinline]] FromPtr add_stages(std::string_view kind, std::vector<Draft> drafts,
                                       std::span<const ExprPtr> columns,
                                       std::optional<Estimate> size) {
    const Span span = drafts.front().select.from->span;
    if (drafts_.size() + drafts.size() > limits::kStages) {
      frontend::fail_stages(span);
    }
    const size_t number = ++names_[kind];
    bound::Relation relation{
        .name = std::string(kind) + (number > 1 ? "_" + std::to_string(number) : ""),
        .is_staged = true,
        .span = span};
    relation.row_count = size.transform(
        [](const Estimate& known) { return static_cast<uint64_t>(known.rows()) + 1; });
    bound::Scan scan{query_.relations.size()};
    for (const ExprPtr& column : columns) {
      relation.columns.push_back({column->label, column->type});
      scan.columns.push_back(column->column);
    }
    for (Draft& draft : drafts) {
      draft.relation = scan.relation;
      drafts_.push_back(std::move(draft));
    }
    return bound::make_from(std::move(scan), span,
                            query_.relations.emplace_back(std::move(relation)).name);
  }

  [[gnu::noinline]] FromPtr add_stage(std::string_view kind, Draft draft,
                                      std::span<const ExprPtr> columns) {
    const std::optional<Estimate> size = estimate(query_, draft.select);
    return add_stages(kind, {std::move(draft)}, columns, size);
  }

  bound::Select flatten(bound::Select select, RowOrder order) {
    if (order == RowOrder::Hidden && !select.is_limited()) {
      select.order.clear();
    }
    const RowOrder below = !select.order.empty() ? RowOrder::Hidden
                           : select.is_limited() ? RowOrder::Seen
                                                 : order;
    const Rows rows = flatten(select.from, select.where, below);
    select.from = rows.from;
    select.where = rows.where();
    for (bound::Output& output : select.outputs) {
      output.value = rows.resolve(output.value);
    }
    for (bound::OrderKey& key : select.order) {
      key.value = rows.resolve(key.value);
    }
    return select.order.empty() ? select : sorted(std::move(select));
  }

  [[gnu::noinline]] bound::Select sorted(bound::Select select) {
    Draft draft{.select = {select.from, std::exchange(select.where, nullptr), select.outputs},
                .order = std::exchange(select.order, {})};
    draft.most = select.limit.transform([&](uint64_t limit) { return limit + select.offset; });
    std::vector<ExprPtr> columns;
    for (bound::Output& output : select.outputs) {
      output.value =
          columns.emplace_back(columns_.add(output.value->type, output.name, output.value->span));
    }
    select.from = add_stage("sorted", std::move(draft), columns);
    return select;
  }

  Rows flatten(const FromPtr& from, const ExprPtr& where, RowOrder order) {
    const Spine spine(from);
    const auto is_outer = [](const FromPtr& node) {
      return std::get<bound::Join>(node->node).kind >= JoinKind::Right;
    };
    Chain chain{{flatten_leaf(spine.first, order)}, {where}, order};
    chain.outer_joins_to_come = std::ranges::count_if(spine.joins, is_outer);
    for (const FromPtr& node : spine.joins) {
      add_join(chain, std::get<bound::Join>(node->node));
    }
    for (const ExprPtr& condition : chain.pending) {
      chain.rows.conditions.push_back(chain.rows.resolve(condition));
    }
    if (order == RowOrder::Hidden) {
      order_joins(query_, chain.rows, least_rows_);
    }
    return std::move(chain.rows);
  }

  /// A node that is shared is flattened once, so that its stages are shared too.
  FromPtr flatten_leaf(const FromPtr& from, RowOrder order) {
    if (const auto* subquery = std::get_if<bound::Subquery>(&from->node)) {
      bound::SelectPtr& flat = flat_selects_[{subquery->select, order}];
      flat = flat ? flat : std::make_shared<bound::Select>(flatten(*subquery->select, order));
      return bound::make_from(bound::Subquery{flat, subquery->columns}, from->span, from->alias);
    }
    if (std::holds_alternative<bound::Scan>(from->node)) {
      return from;
    }
    FromPtr& flat = flat_nodes_[{from, order}];
    if (flat == nullptr) {
      enter_stage(from->span);
      const auto* over = std::get_if<bound::Over>(&from->node);
      flat = over != nullptr                                    ? windowed(*over)
             : std::holds_alternative<bound::Group>(from->node) ? grouped(from, order)
                                                                : united(from, order);
      --depth_;
    }
    return flat;
  }

  [[gnu::noinline]] void enter_stage(Span span) {
    if (++depth_ > kMostNestedStages) {
      throw Error(ErrorKind::Limit,
                  fmt::format("more than {} groupings, windows and unions lie within each other",
                              kMostNestedStages),
                  span);
    }
  }

  [[gnu::noinline]] FromPtr grouped(const FromPtr& from, RowOrder order) {
    const auto& group = std::get<bound::Group>(from->node);
    const bool shows_order =
        (order == RowOrder::Seen && !group.keys.empty()) ||
        std::ranges::any_of(group.aggregates, [](const auto& each) {
          return each.call.call->function->aggregate->heeds_order && each.call.order.empty();
        });
    const Rows rows =
        flatten(group.input, group.where, shows_order ? RowOrder::Seen : RowOrder::Hidden);
    Draft draft{.select = {rows.from, rows.where()},
                .aggregates = std::vector<bound::AggregateCall>()};
    for (const auto& [result, value] : group.keys) {
      draft.select.outputs.push_back({result->label, rows.resolve(value)});
    }
    for (const bound::Group::Aggregated& aggregated : group.aggregates) {
      bound::map_exprs(draft.aggregates->emplace_back(aggregated.call),
                       [&](const ExprPtr& expr) { return rows.resolve(expr); });
    }
    return add_stages("groups", {std::move(draft)}, bound::offered_columns(query_.relations, *from),
                      estimate(query_, from));
  }

  /// Calls that sort the rows alike share a stage.
  [[gnu::noinline]] FromPtr windowed(const bound::Over& over) {
    FromPtr rows = flatten(over.input, over.where, RowOrder::Seen).as_from(query_);
    std::vector<bound::WindowCall> calls = over.calls;
    // Those without keys must see the rows as they came, before any stage has sorted them.
    std::ranges::stable_partition(calls, [](const bound::WindowCall& call) {
      return call.partition.empty() && call.order.empty();
    });
    while (!calls.empty()) {
      std::vector<ExprPtr> columns = bound::offered_columns(query_.relations, *rows);
      Draft draft{.select = {rows, nullptr, bound::as_outputs(columns)}};
      const auto others = std::ranges::stable_partition(
          calls, [first = calls.front()](const bound::WindowCall& call) {
            return same_window(call, first);
          });
      draft.windows.assign(calls.begin(), others.begin());
      calls.erase(calls.begin(), others.begin());
      std::ranges::transform(draft.windows, std::back_inserter(columns),
                             &bound::WindowCall::result);
      rows = add_stage("windows", std::move(draft), columns);
    }
    return rows;
  }

  [[gnu::noinline]] FromPtr united(const FromPtr& from, RowOrder order) {
    const auto& all = std::get<bound::Union>(from->node);
    std::vector<Draft> branches;
    branches.reserve(all.branches.size());
    for (const bound::SelectPtr& branch : all.branches) {
      branches.push_back({flatten(*branch, order)});
    }
    return add_stages("union", std::move(branches), all.columns, estimate(query_, from));
  }

  /// The rows so far, with the pending conjuncts that they can already be held to.
  static Chain with_ready_conjuncts(Chain chain) {
    if (chain.outer_joins_to_come > 0) {
      return chain;
    }
    const std::vector<ColumnId> offered = bound::offered_ids(*chain.rows.from);
    for (const ExprPtr& term : terms_of(std::exchange(chain.pending, {}))) {
      const ExprPtr resolved = chain.rows.resolve(term);
      const bool is_ready = std::ranges::all_of(reads_of(resolved), [&](const auto& read) {
        return std::ranges::contains(offered, read.first);
      });
      (is_ready ? chain.rows.conditions : chain.pending).push_back(resolved);
    }
    return chain;
  }

  /// Makes the rows so far a stage, so that they can be read more than once.
  [[gnu::noinline]] void keep(Chain& chain) {
    chain = with_ready_conjuncts(std::move(chain));
    if (chain.order == RowOrder::Hidden) {
      order_joins(query_, chain.rows, least_rows_);
    }
    const std::vector<ExprPtr> columns = bound::offered_columns(query_.relations, *chain.rows.from);
    chain.rows.from = add_stage(
        "rows", {{chain.rows.from, chain.rows.where(), bound::as_outputs(columns)}}, columns);
    chain.rows.conditions.clear();
  }

  [[gnu::noinline]] void add_join(Chain& chain, bound::Join join) {
    Rows& rows = chain.rows;
    if (!rows.definitions.empty()) {
      const bound::ExprMap resolve = [&](const ExprPtr& expr) { return rows.resolve(expr); };
      join.right = bound::map_deeply(join.right, resolve);
      join.on = join.kind < JoinKind::Right ? resolve(join.on) : join.on;
      for (bound::OrderKey& key : join.order) {
        key.value = resolve(key.value);
      }
    }
    Decorrelated plain = decorrelated(chain, std::move(join));
    if (plain.join.kind >= JoinKind::Right) {
      rows = {outer_joined(rows.as_from(query_), plain.join)};
      --chain.outer_joins_to_come;
      return;
    }
    if (chain.order == RowOrder::Hidden && estimate(query_, plain.join.right) &&
        is_worth_filtering(query_, with_ready_conjuncts(chain).rows, plain.join, least_rows_)) {
      keep(chain);
      plain.join.right = filtered_by_keys(query_, rows.from, plain.join);
    }
    if (plain.join.form != bound::JoinForm::Unnest) {
      sort_side_once(query_, plain.join);
      plain.join.right = flatten_side(plain.join, chain.order);
    }
    rows.from = joined_to(rows.from, std::move(plain.join));
    rows.definitions.merge(plain.definitions);
    for (const ExprPtr& condition : plain.conditions) {
      rows.conditions.push_back(rows.resolve(condition));
    }
  }

  [[gnu::noinline]] Decorrelated decorrelated(Chain& chain, bound::Join join) {
    const ColumnMap reads = bound::outer_reads(join.right);
    if (reads.empty() || join.form == bound::JoinForm::Unnest) {
      return {std::move(join)};
    }
    if (join.kind >= JoinKind::Right) {
      throw Error(ErrorKind::Binder,
                  "the right side of a RIGHT or FULL JOIN cannot read its left side",
                  join.right->span);
    }
    if (std::optional<Decorrelated> items = join_items(query_, join)) {
      return std::move(*items);
    }
    check_correlated_traps(query_, join.right);
    if (std::optional<Decorrelated> pulled = pull_correlation(query_, join)) {
      return std::move(*pulled);
    }
    keep(chain);
    std::vector<ExprPtr> outer;
    bound::Group values{chain.rows.from};
    for (const auto& [id, column] : reads) {
      outer.push_back(column);
      values.keys.push_back({columns_.add_for(column), column});
    }
    const FromPtr domain =
        grouped(bound::make_from(std::move(values), join.right->span), RowOrder::Hidden);
    return {push_domain(query_, std::move(join), outer, domain)};
  }

  FromPtr flatten_side(const bound::Join& join, RowOrder order) {
    const bool picks_by_order =
        join.pick == bound::Pick::First || join.form != bound::JoinForm::Plain;
    const bool hides_order = only_asks(join) || join.pick == bound::Pick::Only;
    FromPtr side = flatten(join.right, nullptr,
                           picks_by_order ? RowOrder::Seen
                           : hides_order  ? RowOrder::Hidden
                                          : order)
                       .as_from(query_);
    const auto* subquery = std::get_if<bound::Subquery>(&side->node);
    // One row says that there is one, and two that there is more than one.
    if (subquery != nullptr && hides_order && !join.on && !subquery->select->limit &&
        !has_stream(query_, side)) {
      auto select = std::make_shared<bound::Select>(*subquery->select);
      select->limit = only_asks(join) ? 1 : 2;
      side = bound::make_from(bound::Subquery{std::move(select), subquery->columns}, side->span,
                              side->alias);
    }
    return side;
  }

  /// The right rows are numbered and joined as in an INNER or a LEFT join. Those whose numbers are
  /// not in the result then follow it. So the left rows pass once, and ON is computed once.
  [[gnu::noinline]] FromPtr outer_joined(const FromPtr& left, const bound::Join& join) {
    if (join.kind == JoinKind::Right && has_stream(query_, join.right) &&
        !has_stream(query_, left)) {
      return joined_to(flatten(join.right, nullptr, RowOrder::Seen).as_from(query_),
                       {.kind = JoinKind::Left, .right = left, .on = join.on});
    }
    std::vector<ExprPtr> columns = bound::offered_columns(query_.relations, *left);
    std::vector<ExprPtr> padded;
    std::ranges::transform(columns, std::back_inserter(padded),
                           [](const ExprPtr& column) { return make_null(column->type); });
    for (const ExprPtr& column : bound::offered_columns(query_.relations, *join.right)) {
      columns.push_back(padded.emplace_back(column));
    }
    bound::Select numbering{join.right};
    const ExprPtr number = bound::number_rows(numbering, {}, {}, columns_);
    const FromPtr numbered = flatten_leaf(numbering.from, RowOrder::Seen);
    const FromPtr right = bound::make_from(std::get<bound::Scan>(numbered->node), join.right->span,
                                           Spine(join.right).first->alias);

    Chain matched{
        {joined_to(left, {.kind = join.kind == JoinKind::Full ? JoinKind::Left : JoinKind::Inner,
                          .right = right,
                          .on = join.on})}};
    keep(matched);
    const ExprPtr used = columns_.add_for(number);
    const FromPtr numbers =
        bound::make_from(bound::Group{matched.rows.from, nullptr, {{used, number}}}, right->span);
    const bound::Join unused{.kind = JoinKind::Anti,
                             .right = numbers,
                             .on = make_compare(CompareOp::Equal, number, used),
                             .is_implied = true};
    const auto branch = [](const FromPtr& from, std::span<const ExprPtr> values) {
      return std::make_shared<const bound::Select>(from, nullptr, bound::as_outputs(values));
    };
    const bound::Union all{
        {branch(matched.rows.from, columns), branch(joined_to(right, unused), padded)}, columns};
    return united(bound::make_from(all, matched.rows.from->span), RowOrder::Seen);
  }

  bound::Query& query_;
  bound::NewColumns columns_;
  size_t least_rows_;
  size_t depth_ = 0;
  std::vector<Draft> drafts_;
  std::map<std::string_view, size_t> names_;
  std::map<std::pair<bound::SelectPtr, RowOrder>, bound::SelectPtr> flat_selects_;
  std::map<std::pair<FromPtr, RowOrder>, FromPtr> flat_nodes_;
};

}  // namespace

std::vector<Draft> draft_stages(bound::Query& query, const Thresholds& thresholds) {
  return Drafter(query, thresholds).run();
}

}  // namespace tenon::plan
