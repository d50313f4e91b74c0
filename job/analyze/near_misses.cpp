#include "job/analyze/near_misses.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/expr_facts.h"
#include "common/names.h"

namespace tenon::job {
namespace {

/// A set of ways to tidy a text.
using Tidying = unsigned;
constexpr Tidying kCase = 1;
constexpr Tidying kSpaces = 2;
constexpr Tidying kZeros = 4;
constexpr Tidying kEveryWay = kCase | kSpaces | kZeros;

/// One for each column of a key.
using Tidyings = std::vector<Tidying>;

/// Does what the SQL of `tidied_sql` does.
std::string tidied(std::string_view text, Tidying ways) {
  if ((ways & kSpaces) != 0) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
  }
  if ((ways & kZeros) != 0) {
    text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  }
  return (ways & kCase) != 0 ? lower_ascii(text) : std::string(text);
}

std::string tidied_sql(const Expr& expr, Tidying ways) {
  std::string sql = to_sql(expr);
  sql = (ways & kSpaces) != 0 ? fmt::format("trim({})", sql) : sql;
  sql = (ways & kZeros) != 0 ? fmt::format("ltrim({}, '0')", sql) : sql;
  return (ways & kCase) != 0 ? fmt::format("lower({})", sql) : sql;
}

bool is_text(const Value& value) {
  return !value.is_null() && value.type().id == TypeId::Varchar;
}

/// Equal for two keys that match once both are tidied in every way.
std::string tidiest_identity(std::span<const Value> key) {
  std::string identity;
  for (const Value& value : key) {
    if (is_text(value)) {
      const std::string text = tidied(value.datum().bytes(), kEveryWay);
      append_identity(Value(value.type(), Datum::of_bytes(text)), identity);
    } else {
      append_identity(value, identity);
    }
  }
  return identity;
}

/// The least tidying that makes two keys of one `tidiest_identity` equal.
Tidyings least_tidying(std::span<const Value> one, std::span<const Value> other) {
  Tidyings needed(one.size(), 0);
  for (size_t i = 0; i < one.size(); ++i) {
    if (!is_text(one[i])) {
      continue;
    }
    needed[i] = kEveryWay;
    for (Tidying ways = 0; ways < kEveryWay; ++ways) {
      if (std::popcount(ways) < std::popcount(needed[i]) &&
          tidied(one[i].datum().bytes(), ways) == tidied(other[i].datum().bytes(), ways)) {
        needed[i] = ways;
      }
    }
  }
  return needed;
}

int effort(const Tidyings& tidyings) {
  return std::ranges::fold_left(tidyings, 0,
                                [](int sum, Tidying ways) { return sum + std::popcount(ways); });
}

struct Candidate {
  const MissedKey* missed = nullptr;
  /// Of the nearest stored key so far; empty if there is none.
  Tidyings tidyings;
  std::vector<Value> stored;
};

std::vector<Candidate> match_candidates(const runtime::Engine& engine, std::string_view alias,
                                        std::span<const MissedKey> missed) {
  std::vector<Candidate> candidates;
  std::unordered_multimap<std::string, size_t> by_identity;
  for (const MissedKey& key : missed) {
    if (key.reason == runtime::MissReason::NoSuchKey && std::ranges::any_of(key.key, is_text)) {
      by_identity.emplace(tidiest_identity(key.key), candidates.size());
      candidates.push_back({.missed = &key});
    }
  }
  if (candidates.empty()) {
    return {};
  }
  engine.visit_keys(alias, [&](std::span<const Value> stored) {
    const auto [first, last] = by_identity.equal_range(tidiest_identity(stored));
    for (auto entry = first; entry != last; ++entry) {
      Candidate& candidate = candidates[entry->second];
      Tidyings tidyings = least_tidying(candidate.missed->key, stored);
      if (candidate.stored.empty() || effort(tidyings) < effort(candidate.tidyings)) {
        candidate.tidyings = std::move(tidyings);
        candidate.stored.assign(stored.begin(), stored.end());
      }
    }
  });
  // A key that needs no tidying reached its side only after the miss.
  std::erase_if(candidates, [](const Candidate& found) { return effort(found.tidyings) == 0; });
  return candidates;
}

std::string differences_of(const Tidyings& tidyings) {
  const Tidying all = std::ranges::fold_left(tidyings, Tidying{0}, std::bit_or{});
  std::vector<std::string_view> names;
  for (const auto& [way, name] :
       {std::pair{kCase, "letter case"}, {kSpaces, "spaces"}, {kZeros, "leading zeros"}}) {
    if ((all & way) != 0) {
      names.emplace_back(name);
    }
  }
  const std::string last(names.back());
  names.pop_back();
  return names.empty() ? last : fmt::format("{} and {}", fmt::join(names, ", "), last);
}

std::string expression_of(const plan::Join& join, const Tidyings& tidyings) {
  std::vector<std::string> conjuncts;
  for (size_t i = 0; i < join.keys.size(); ++i) {
    const plan::Comparison& key = join.keys[i];
    conjuncts.push_back(fmt::format("{} {} {}", tidied_sql(*key.probe, tidyings[i]),
                                    key.op == CompareOp::Equal ? "=" : "IS NOT DISTINCT FROM",
                                    tidied_sql(*key.build, tidyings[i])));
  }
  return fmt::format("{}", fmt::join(conjuncts, " AND "));
}

NearMiss near_miss_of(const plan::Join& join, const Tidyings& tidyings, const Candidate& example) {
  return {.differences = differences_of(tidyings),
          .expression = expression_of(join, tidyings),
          .example_missed = example.missed->key,
          .example_stored = example.stored};
}

}  // namespace

std::vector<NearMiss> find_near_misses(const runtime::Engine& engine, std::string_view alias,
                                       const plan::Join& join, std::span<const MissedKey> missed) {
  const std::vector<Candidate> candidates = match_candidates(engine, alias, missed);
  std::map<Tidyings, NearMiss> groups;
  Tidyings together(join.keys.size(), 0);
  uint64_t all_rows = 0;
  for (const Candidate& candidate : candidates) {
    if (!groups.contains(candidate.tidyings)) {
      groups[candidate.tidyings] = near_miss_of(join, candidate.tidyings, candidate);
    }
    groups[candidate.tidyings].rows += candidate.missed->count;
    all_rows += candidate.missed->count;
    std::ranges::transform(together, candidate.tidyings, together.begin(), std::bit_or{});
  }

  std::vector<NearMiss> found;
  for (const auto& [tidyings, group] : groups) {
    if (tidyings != together) {
      found.push_back(group);
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &NearMiss::rows);
  if (!candidates.empty()) {
    const auto whole = groups.find(together);
    found.push_back(whole != groups.end() ? whole->second
                                          : near_miss_of(join, together, candidates.front()));
    found.back().rows = all_rows;
  }
  return found;
}

}  // namespace tenon::job
