#include "planner/staging/join_order.h"

#include <algorithm>
#include <bit>

#include "binder/typing.h"
#include "planner/conjuncts.h"
#include "planner/staging/estimates.h"

namespace tenon::plan {
namespace {

using bound::FromPtr;

/// A set of tables, a bit each.
using Tables = uint64_t;

/// Shares are guesses, and building a large table is the worse mistake. So a smaller table drives
/// only if it seems to have this many times the rows, once both are filtered.
constexpr double kMarginToDrive = 16;

Tables only(size_t table) {
  return Tables{1} << table;
}

class JoinOrderer {
 public:
  JoinOrderer(const bound::Query& query, const Rows& rows)
      : query_(query), terms_(terms_of(rows.conditions)) {
    const Spine spine(rows.from);
    add_tables(spine.first);
    for (const FromPtr& node : spine.joins) {
      const auto& join = std::get<bound::Join>(node->node);
      if (later_.empty() && can_move(join)) {
        add_join(join);
      } else {
        later_.push_back(join);
      }
    }
  }

  void rearrange(Rows& rows, size_t least_rows) {
    if (tables_.size() < 2) {
      return;
    }
    add_implied_filters();
    std::erase_if(later_, [this](const bound::Join& join) { return take_filtering_join(join); });
    if (!estimate_tables() || std::ranges::none_of(tables_, [&](const Table& each) {
          return each.size.largest >= static_cast<double>(least_rows);
        })) {
      return;
    }
    const size_t root = choose_root();
    grow_tree(root);
    rows.from = subtree(root).first;
    for (const bound::Join& join : later_) {
      rows.from = joined_to(rows.from, join);
    }
    rows.conditions = terms_;
  }

 private:
  struct Table {
    FromPtr from;
    Estimate size;
    std::vector<size_t> children;
  };

  /// A conjunct of ON that can trap is held to rules that depend on its join.
  static bool can_move(const bound::Join& join) {
    return is_plain_inner(join) && (!join.on || find_trap(*join.on) == nullptr);
  }

  void add_join(const bound::Join& join) {
    add_tables(join.right);
    std::ranges::copy(terms_of({&join.on, 1}), std::back_inserter(terms_));
  }

  void add_tables(const FromPtr& from) {
    if (const auto* join = std::get_if<bound::Join>(&from->node);
        join != nullptr && can_move(*join)) {
      add_tables(join->left);
      add_join(*join);
      return;
    }
    for (const ColumnId column : bound::offered_ids(*from)) {
      table_of_[column] = tables_.size();
    }
    tables_.push_back({from});
  }

  /// All bits if it reads a column of a later join.
  Tables tables_in(const ColumnMap& reads) const {
    Tables tables = 0;
    for (const auto& [column, node] : reads) {
      tables |= table_of_.contains(column) ? only(table_of_.at(column)) : ~Tables{0};
    }
    return tables;
  }
  Tables tables_in(const ExprPtr& expr) const { return tables_in(reads_of(expr)); }

  /// What every branch of an OR demands of one table, or null.
  ExprPtr implied_by(const Expr& disjunction, size_t table) const {
    std::vector<ExprPtr> branches;
    for (const ExprPtr& branch : disjunction.args) {
      std::vector<ExprPtr> own = terms_of({&branch, 1});
      std::erase_if(own, [&](const ExprPtr& term) {
        return tables_in(term) != only(table) || find_trap(*term) != nullptr;
      });
      if (own.empty()) {
        return nullptr;
      }
      branches.push_back(bound::conjunction_of(std::move(own)));
    }
    return make_or(std::move(branches), disjunction.span);
  }

  void add_implied_filters() {
    for (const ExprPtr& term : std::vector(terms_)) {
      for (size_t table = 0; term->kind == ExprKind::Or && std::popcount(tables_in(term)) > 1 &&
                             table < tables_.size();
           ++table) {
        if (ExprPtr implied = implied_by(*term, table)) {
          terms_.push_back(std::move(implied));
        }
      }
    }
  }

  /// A SEMI join that reads one table is a filter of that table.
  bool take_filtering_join(const bound::Join& join) {
    ColumnMap reads = reads_of(join.on);
    std::ranges::for_each(bound::offered_ids(*join.right), [&](ColumnId own) { reads.erase(own); });
    const Tables read = tables_in(reads);
    if (join.kind != JoinKind::Semi || !std::has_single_bit(read) ||
        find_trap(*join.on) != nullptr) {
      return false;
    }
    FromPtr& from = tables_[std::countr_zero(read)].from;
    from = joined_to(from, join);
    return true;
  }

  bool estimate_tables() {
    for (size_t table = 0; table < tables_.size(); ++table) {
      std::vector<ExprPtr> filters;
      std::ranges::copy_if(terms_, std::back_inserter(filters),
                           [&](const ExprPtr& term) { return tables_in(term) == only(table); });
      const std::optional<Estimate> size =
          estimate(query_, tables_[table].from, bound::conjunction_of(std::move(filters)));
      if (!size) {
        return false;
      }
      tables_[table].size = *size;
    }
    return true;
  }

  size_t choose_root() const {
    const auto largest =
        std::ranges::max_element(tables_, {}, [](const Table& each) { return each.size.largest; });
    const auto fullest =
        std::ranges::max_element(tables_, {}, [](const Table& each) { return each.size.rows(); });
    return (fullest->size.rows() > kMarginToDrive * largest->size.rows() ? fullest : largest) -
           tables_.begin();
  }

  bool have_key(size_t one, size_t other) const {
    return std::ranges::any_of(terms_, [&](const ExprPtr& term) {
      return term->kind == ExprKind::Compare && is_equality(term->op) &&
             std::has_single_bit(tables_in(term->args[0])) &&
             std::has_single_bit(tables_in(term->args[1])) &&
             tables_in(term) == (only(one) | only(other));
    });
  }

  /// Breadth first. A table hangs under its largest neighbour that is nearer to the root, which is
  /// the likeliest to refer to it. One that is larger than that neighbour could multiply its rows,
  /// and is left to the root.
  void grow_tree(size_t root) {
    Tables placed = only(root);
    for (std::vector<size_t> level = {root}; !level.empty();) {
      std::ranges::stable_sort(level, std::greater(),
                               [&](size_t table) { return tables_[table].size.largest; });
      std::vector<size_t> next;
      for (const size_t parent : level) {
        for (size_t table = 0; table < tables_.size(); ++table) {
          if ((placed & only(table)) == 0 && have_key(parent, table)) {
            const bool nests = tables_[table].size.largest <= tables_[parent].size.largest;
            tables_[nests ? parent : root].children.push_back(table);
            placed |= only(table);
            next.push_back(table);
          }
        }
      }
      level = std::move(next);
    }
    for (size_t table = 0; table < tables_.size(); ++table) {
      if ((placed & only(table)) == 0) {
        tables_[root].children.push_back(table);
      }
    }
  }

  /// A table and those under it, the most selective first. The conjuncts of each side go into it.
  std::pair<FromPtr, Tables> subtree(size_t table) {
    std::vector<std::pair<double, FromPtr>> sides;
    Tables members = only(table);
    for (const size_t child : tables_[table].children) {
      const auto [from, within] = subtree(child);
      Rows side{from};
      std::erase_if(terms_, [&](const ExprPtr& term) {
        const Tables read = tables_in(term);
        const bool belongs = read != 0 && (read & ~within) == 0 &&
                             (std::has_single_bit(read) || find_trap(*term) == nullptr);
        side.conditions.push_back(belongs ? term : nullptr);
        return belongs;
      });
      sides.emplace_back(estimate(query_, side.from, side.where())->share,
                         side.as_from(query_, Spine(from).first->alias));
      members |= within;
    }
    std::ranges::stable_sort(sides, {}, &std::pair<double, FromPtr>::first);
    FromPtr from = tables_[table].from;
    for (const auto& [share, side] : sides) {
      from = joined_to(from, {.right = side});
    }
    return {from, members};
  }

  const bound::Query& query_;
  std::vector<ExprPtr> terms_;
  std::vector<Table> tables_;
  std::map<ColumnId, size_t> table_of_;
  /// The joins after the first that cannot move.
  std::vector<bound::Join> later_;
};

}  // namespace

void order_joins(const bound::Query& query, Rows& rows, size_t least_rows) {
  // Which rows pass that limit depends on which side is built.
  if (!query.settings.max_fan_out && estimate(query, rows.from)) {
    JoinOrderer(query, rows).rearrange(rows, least_rows);
  }
}

}  // namespace tenon::plan
