#include "planner/lowering/placement.h"

#include <algorithm>
#include <bit>
#include <map>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "common/limits.h"
#include "planner/conjuncts.h"

namespace tenon::plan {
namespace {

using bound::JoinForm;

/// A set of the chain's relations: bit 0 is the first, and bit `j + 1` the right side of link `j`.
using Relations = uint64_t;
static_assert(limits::kRelations <= 64);

constexpr Relations kDriving = 1;

Relations side_of(size_t link) {
  return Relations{2} << link;
}

bool within(Relations part, Relations whole) {
  return (part & ~whole) == 0;
}

/// Only such a join may take conjuncts from WHERE or from other joins, and change its place. In
/// `a LEFT JOIN b ON k WHERE b.y IS NULL`, the conjunct would as part of ON keep every row of a.
/// Under ASOF or LATEST it would make the join pick another row instead of dropping the one picked.
bool is_plain_inner(const Link& link) {
  return link.kind == JoinKind::Inner && link.form == JoinForm::Plain &&
         link.pick == bound::Pick::All;
}

Conjunct because(Conjunct conjunct, std::string reason) {
  conjunct.reason = std::move(reason);
  return conjunct;
}

/// So that a guard protects what it guards, wherever it is written: `CAST(s AS INT) > 0 AND s <>
/// ''`.
void put_traps_last(std::vector<Conjunct>& conjuncts) {
  std::ranges::stable_partition(conjuncts,
                                [](const Conjunct& each) { return each.trap == nullptr; });
}

class Placer {
 public:
  Placer(const JoinChain& chain, const PlacementRules& rules) : rules_(rules) {
    if (chain.links.size() >= limits::kRelations) {
      throw Error(ErrorKind::Limit, "a query may join at most 64 relations");
    }
    add_columns(*chain.first, kDriving);
    for (const Link& link : chain.links) {
      add_columns(*link.right, side_of(joins_.size()));
      joins_.push_back({.link = link});
      on_.push_back(split_conjuncts(link.on, Clause::On));
    }
    for (const ExprPtr& condition : chain.flattened_on) {
      for (const Conjunct& conjunct : split_conjuncts(condition, Clause::On)) {
        if (conjunct.trap != nullptr && std::has_single_bit(reads(conjunct.expr)) &&
            !rules_.eager_single_side_traps) {
          refuse_single_side_trap(conjunct);
        }
        where_.push_back(conjunct);
      }
    }
    std::ranges::copy(split_conjuncts(chain.where, Clause::Where), std::back_inserter(where_));
  }

  Placement place() {
    for (size_t link = 0; link < joins_.size(); ++link) {
      make_inner_if_nulls_are_rejected(link);
      for (const Conjunct& conjunct : on_[link]) {
        take_from_on(link, conjunct);
      }
      check_form(joins_[link]);
    }
    for (const Conjunct& conjunct : where_) {
      free_.push_back({conjunct, reads(conjunct.expr)});
    }

    Placement placement;
    for (const Conjunct& conjunct : take_ready(kDriving)) {
      const bool constant = reads_of(conjunct.expr).empty();
      placement.driving_filters.push_back(
          because(conjunct, constant ? "reads no column" : "needs no join"));
    }
    put_traps_last(placement.driving_filters);

    for (Relations joined = kDriving; placement.joins.size() < joins_.size();) {
      const size_t link = choose_next(joined);
      joined |= side_of(link);
      placement.joins.push_back(finish_join(link, joined));
    }
    return placement;
  }

 private:
  /// A conjunct that holds for every output row, so it may run as soon as `needs` are joined.
  struct Free {
    Conjunct conjunct;
    Relations needs = 0;
  };

  void add_columns(const bound::From& from, Relations relation) {
    for (const ColumnId column : columns_of(from)) {
      relation_of_[column] = relation;
    }
  }

  /// `now()` is that of the driving row.
  Relations reads(const ExprPtr& expr) const {
    Relations relations = reads_clock(*expr) ? kDriving : 0;
    for (const auto& [column, node] : reads_of(expr)) {
      relations |= relation_of_.at(column);
    }
    return relations;
  }

  /// The conjunct as `probe op build`, if it compares `side` alone with other relations.
  std::optional<Comparison> across(const Conjunct& conjunct, Relations side) const {
    const Expr& expr = *conjunct.expr;
    if (expr.kind != ExprKind::Compare) {
      return std::nullopt;
    }
    for (const size_t build : {1, 0}) {
      const Relations others = reads(expr.args[1 - build]);
      if (reads(expr.args[build]) == side && others != 0 && (others & side) == 0) {
        return Comparison{expr.args[1 - build], build == 1 ? expr.op : mirrored(expr.op),
                          expr.args[build], conjunct};
      }
    }
    return std::nullopt;
  }

  bool is_key(const Conjunct& conjunct, Relations side) const {
    const auto comparison = across(conjunct, side);
    return comparison && is_equality(comparison->op);
  }

  /// A LEFT join is INNER if some conjunct that holds for every output row
  ///   1. reads its side, and
  ///   2. cannot be true when all of the side's columns are NULL.
  /// Without 2, `WHERE b.y > 1 OR a.x > 1` would lose the misses that have `a.x > 1`.
  void make_inner_if_nulls_are_rejected(size_t link) {
    PlacedJoin& join = joins_[link];
    const auto is_null = [&](ColumnId column) { return relation_of_.at(column) == side_of(link); };
    for (const Conjunct& conjunct : where_) {
      if (join.link.kind == JoinKind::Left && (reads(conjunct.expr) & side_of(link)) != 0 &&
          rejects_null(*conjunct.expr, is_null)) {
        join.link.kind = JoinKind::Inner;
        join.made_inner_by = conjunct.expr;
      }
    }
  }

  bool nothing_traps() {
    if (!nothing_traps_) {
      const auto safe = [](const std::vector<Conjunct>& conjuncts) {
        return std::ranges::none_of(conjuncts,
                                    [](const Conjunct& each) { return each.trap != nullptr; });
      };
      nothing_traps_ = safe(where_) && std::ranges::all_of(on_, safe);
    }
    return *nothing_traps_;
  }

  /// A conjunct of ON leaves its join, to run as soon as what it reads is there, if
  ///   1. it reads some relation, and not the join's side;
  ///   2. the join drops a row that has no match. `a LEFT JOIN b ON a.x > 1` keeps every row of a;
  ///   3. it cannot trap, or the join was written as it now is. In `a LEFT JOIN b ON a.k = b.k AND
  ///      CAST(a.s AS INT) > 0 WHERE b.y > 0`, a row whose key is not in b never reaches the cast;
  ///   4. no miss is to be laid to it.
  /// Any other conjunct of a plain inner join waits for that join, and for all that it reads.
  ///
  /// One that reads a single side and can trap is refused, unless traps are eager: whether
  /// `ON a.k = b.k AND CAST(b.s AS INT) > 0` fails on a row that no key meets depends on its place.
  void take_from_on(size_t link, Conjunct conjunct) {
    PlacedJoin& join = joins_[link];
    const Relations side = side_of(link);
    const Relations read = reads(conjunct.expr);
    const bool left_only = read != 0 && (read & side) == 0;
    if ((left_only || read == side) && conjunct.trap != nullptr &&
        !rules_.eager_single_side_traps) {
      refuse_single_side_trap(conjunct);
    }

    const bool keeps_rows = join.link.kind == JoinKind::Left || join.link.kind == JoinKind::Anti;
    const bool was_left = join.made_inner_by != nullptr && conjunct.trap != nullptr;
    conjunct.stands_for_filter =
        left_only && !keeps_rows && rules_.diagnose_misses && nothing_traps();
    if (left_only && !keeps_rows && !was_left && !conjunct.stands_for_filter) {
      free_.push_back({conjunct, read});
    } else if (is_plain_inner(join.link)) {
      free_.push_back({conjunct, read | side});
    } else {
      attach(link, conjunct);
    }
  }

  /// Makes the conjunct a part of the join's own condition. It is the first of these that fits:
  ///   1. a key, if it is an equality of this side alone with other relations. `a.x + b.y = 1` is
  ///      none, as no value of b alone can be looked up;
  ///   2. the inequality of ASOF, if it compares so;
  ///   3. a filter of the side, if it reads only that and the join is not LATEST. With the rows
  ///      (k, 'on') and then (k, 'off'), filtering by `state = 'on'` first would find the old one;
  ///   4. a residual.
  void attach(size_t link, const Conjunct& conjunct) {
    PlacedJoin& join = joins_[link];
    const Relations side = side_of(link);
    const Relations read = reads(conjunct.expr);
    std::optional<Comparison> comparison = across(conjunct, side);

    if (comparison && is_equality(comparison->op)) {
      comparison->source.reason = "an equality between the sides";
      join.keys.push_back(*comparison);
    } else if (comparison && join.link.form == JoinForm::Asof && is_inequality(comparison->op)) {
      if (join.asof) {
        throw Error(ErrorKind::Binder,
                    "an ASOF join takes one inequality between its sides, and this is a second",
                    conjunct.expr->span);
      }
      comparison->source.reason = "the inequality between the sides";
      join.asof = comparison;
    } else if (read == side && join.link.form != JoinForm::Latest) {
      join.build_filters.push_back(because(conjunct, "reads only this side"));
    } else {
      join.residuals.push_back(because(conjunct, why_residual(read, side)));
    }
  }

  static std::string why_residual(Relations read, Relations side) {
    if (read == 0) {
      return "reads no column";
    }
    if (read == side) {
      return "a filter would bring back a row that LATEST has replaced";
    }
    if ((read & side) == 0) {
      return "reads only the driving side, but decides matches and not rows";
    }
    return "reads both sides, and is no equality between them";
  }

  static void check_form(const PlacedJoin& join) {
    if (join.link.form == JoinForm::Asof && !join.asof) {
      throw Error(ErrorKind::Binder, "an ASOF join needs an inequality between its sides",
                  join.link.span, "add one to ON, such as left.ts >= right.ts");
    }
    if (join.link.form == JoinForm::Latest && join.keys.empty()) {
      throw Error(ErrorKind::Unsupported,
                  "a LATEST join without an equi key: it keeps one row for each key",
                  join.link.span, "add an equality between the sides to ON");
    }
  }

  std::vector<Conjunct> take_ready(Relations joined) {
    std::vector<Conjunct> ready;
    std::erase_if(free_, [&](const Free& each) {
      if (within(each.needs, joined)) {
        ready.push_back(each.conjunct);
      }
      return within(each.needs, joined);
    });
    return ready;
  }

  bool has_key(size_t link, Relations joined) const {
    return std::ranges::any_of(free_, [&](const Free& each) {
      return within(each.needs, joined | side_of(link)) && is_key(each.conjunct, side_of(link));
    });
  }

  /// The first join as written, unless
  ///   1. the order is free. Under a TTL it is not, as a key lives by the probes that reach it;
  ///   2. that join is a plain inner one, has no key yet, and would get one by waiting; and
  ///   3. a later plain inner join has a key now.
  /// `FROM a, c, b WHERE a.x = b.x AND b.y = c.y` then probes b before c, and forms no product.
  /// Without 2, `FROM a, c, b WHERE a.x = b.x` would give its rows in another order for no gain.
  size_t choose_next(Relations joined) const {
    size_t first = 0;
    while (within(side_of(first), joined)) {
      ++first;
    }
    if (rules_.keep_written_order || !is_plain_inner(joins_[first].link) ||
        has_key(first, joined) || !has_key(first, ~Relations{0})) {
      return first;
    }
    for (size_t link = first + 1; link < joins_.size(); ++link) {
      if (!within(side_of(link), joined) && is_plain_inner(joins_[link].link) &&
          has_key(link, joined)) {
        return link;
      }
    }
    return first;
  }

  PlacedJoin finish_join(size_t link, Relations joined) {
    PlacedJoin& join = joins_[link];
    for (const Conjunct& conjunct : take_ready(joined)) {
      if (is_plain_inner(join.link)) {
        attach(link, conjunct);
      } else {
        join.filters_after.push_back(because(conjunct, why_after(join.link)));
      }
    }
    put_traps_last(join.build_filters);
    put_traps_last(join.residuals);
    put_traps_last(join.filters_after);
    return std::move(join);
  }

  static std::string why_after(const Link& link) {
    if (link.pick != bound::Pick::All) {
      return "must not change which row the subquery gives";
    }
    if (link.form == JoinForm::Unnest) {
      return "reads the items";
    }
    if (link.form == JoinForm::Plain) {
      return "must also see the NULLs of a LEFT miss";
    }
    return fmt::format("must not change which row {} picks",
                       link.form == JoinForm::Asof ? "ASOF" : "LATEST");
  }

  PlacementRules rules_;
  std::map<ColumnId, Relations> relation_of_;
  std::vector<PlacedJoin> joins_;
  std::vector<std::vector<Conjunct>> on_;
  std::vector<Conjunct> where_;
  std::vector<Free> free_;
  std::optional<bool> nothing_traps_;
};

}  // namespace

void refuse_single_side_trap(const Conjunct& conjunct) {
  const bool is_on = conjunct.clause == Clause::On;
  throw Error(ErrorKind::Unsupported,
              fmt::format("the {} conjunct {} reads one side and can trap in {}, so it is unclear "
                          "which rows may fail the query",
                          is_on ? "ON" : "correlated subquery's", to_sql(*conjunct.expr),
                          to_sql(*conjunct.trap)),
              conjunct.expr->span,
              fmt::format("wrap it in TRY(...), {}or SET single_side_traps = 'eager' to run it on "
                          "every row of its side",
                          is_on ? "move it to WHERE, " : ""));
}

Placement place_conjuncts(const JoinChain& chain, const PlacementRules& rules) {
  return Placer(chain, rules).place();
}

}  // namespace tenon::plan
