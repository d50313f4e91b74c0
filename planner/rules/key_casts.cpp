#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "planner/rules/rules.h"

namespace tenon::plan {
namespace {

void warn_of_key_cast(const Side& side, const Expr& key, std::vector<std::string>& warnings) {
  if (key.kind != ExprKind::Cast || !key.implicit) {
    return;
  }
  const bool can_fail = find_trap(key) == &key;
  if (can_fail || loses_digits(key)) {
    warnings.push_back(fmt::format("a key of {} casts {} from {} to {}, which can {}", side.alias,
                                   to_sql(*key.args[0]), key.args[0]->type.name(), key.type.name(),
                                   can_fail ? "fail" : "lose digits"));
  }
}

}  // namespace

void warn_of_key_casts(const bound::Query& /*query*/, Plan& plan) {
  for (const Join& join : plan.joins) {
    for (const Comparison& key : join.keys) {
      warn_of_key_cast(plan.sides[join.side], *key.probe, plan.warnings);
      warn_of_key_cast(plan.sides[join.side], *key.build, plan.warnings);
    }
  }
}

}  // namespace tenon::plan
