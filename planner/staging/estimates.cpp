#include "planner/staging/estimates.h"

#include <algorithm>

#include "planner/conjuncts.h"

namespace tenon::plan {
namespace {

constexpr double kOfEquality = 0.1;
constexpr double kOfInequality = 0.4;
constexpr double kOfOtherTest = 0.5;
constexpr double kRowsInAGroup = 4;

double share_of(const Expr& condition) {
  const auto over_terms = [&](double first, auto combine) {
    return std::ranges::fold_left(condition.args, first, [&](double so_far, const ExprPtr& term) {
      return combine(so_far, share_of(*term));
    });
  };
  const auto is_constant = [](const ExprPtr& each) { return each->kind == ExprKind::Constant; };
  switch (condition.kind) {
    case ExprKind::And:
      return over_terms(1, std::multiplies());
    case ExprKind::Or:
      return std::min(over_terms(0, std::plus()), 1.0);
    case ExprKind::Not:
      return 1 - std::min(share_of(*condition.args[0]), kOfOtherTest);
    case ExprKind::In:
      return std::min(kOfEquality * static_cast<double>(condition.args.size() - 1), kOfOtherTest);
    case ExprKind::Compare:
      // An equality without a constant is the key of a join.
      if (is_equality(condition.op)) {
        return std::ranges::any_of(condition.args, is_constant) ? kOfEquality : 1;
      }
      return is_inequality(condition.op) ? kOfInequality : 1 - kOfEquality;
    default:
      return condition.kind == ExprKind::Constant ? 1 : kOfOtherTest;
  }
}

class Estimator {
 public:
  using Result = std::optional<Estimate>;

  explicit Estimator(const bound::Query& query) : query_(query) {}

  Result operator()(const bound::Scan& scan) const {
    return query_.relations[scan.relation].row_count.transform(
        [](uint64_t count) { return Estimate{static_cast<double>(count)}; });
  }

  Result operator()(const bound::Subquery& subquery) const {
    return estimate(query_, *subquery.select);
  }
  Result operator()(const bound::Unnest& /*unnest*/) const { return Estimate{1, kRowsInAGroup}; }

  Result operator()(const bound::Over& over) const {
    return estimate(query_, over.input, over.where);
  }

  Result operator()(const bound::Join& join) const {
    const bool is_inner = join.kind == JoinKind::Inner;
    const Result left = estimate(query_, join.left, is_inner ? join.on : nullptr);
    const Result right = estimate(query_, join.right);
    if (!left || !right) {
      return std::nullopt;
    }
    if (is_inner) {
      return Estimate{std::max(left->largest, right->largest), left->share * right->share};
    }
    const bool filters = join.kind == JoinKind::Semi || join.kind == JoinKind::Anti;
    return Estimate{left->largest, left->share * (filters ? kOfOtherTest : 1)};
  }

  Result operator()(const bound::Group& group) const {
    return estimate(query_, group.input, group.where).transform([&](Estimate input) {
      input.share =
          group.keys.empty() ? 1 / std::max(input.largest, 1.0) : input.share / kRowsInAGroup;
      return input;
    });
  }

  Result operator()(const bound::Union& all) const {
    Estimate sum;
    for (const bound::SelectPtr& branch : all.branches) {
      const Result own = estimate(query_, *branch);
      if (!own) {
        return std::nullopt;
      }
      sum.largest += own->rows();
    }
    return sum;
  }

 private:
  const bound::Query& query_;
};

}  // namespace

std::optional<Estimate> estimate(const bound::Query& query, const bound::FromPtr& from,
                                 const ExprPtr& where) {
  std::optional<Estimate> result = std::visit(Estimator(query), from->node);
  if (result && where) {
    result->share *= share_of(*where);
  }
  return result;
}

std::optional<Estimate> estimate(const bound::Query& query, const bound::Select& select) {
  const std::optional<Estimate> all = estimate(query, select.from, select.where);
  return all && select.limit ? Estimate{std::min(all->rows(), static_cast<double>(*select.limit))}
                             : all;
}

}  // namespace tenon::plan
