#pragma once

#include <array>
#include <string_view>

#include "planner/plan.h"

/// The rules that finish a lowered plan. Each takes a plan that passes `verify`, and leaves one or
/// refuses the query.
namespace tenon::plan {

/// Gives a join the network that a residual tests, or the range that two bound from both ends.
void find_ranges(const bound::Query& query, Plan& plan);
/// Warns of each implicit cast of a key that can fail or lose digits.
void warn_of_key_casts(const bound::Query& query, Plan& plan);
/// Refuses a driving relation whose rows could be replaced after they are joined.
void check_driving_relation(const bound::Query& query, Plan& plan);
/// Makes an ASOF join with a live stream wait for its watermark, and drop old versions.
void time_versions(const bound::Query& query, Plan& plan);
/// Lets a probe of a stream that has `wait_on_miss` tell a miss that may yet match from a NULL key.
void await_matches(const bound::Query& query, Plan& plan);
/// A side keeps what it has computed from `now()`. That of a stream would have as many times as
/// rows.
void check_stored_clock(const bound::Query& query, Plan& plan);

/// Refuses a `max_time_jump` that would set no row aside, or every one.
void check_time_jumps(const bound::Query& query, Plan& plan);
/// Makes a side that takes changes read its stream's primary key.
void want_primary_keys(const bound::Query& query, Plan& plan);
/// Lets the rows of an ungated side give output too, by probing the driving rows before them.
void plan_two_way(const bound::Query& query, Plan& plan);
/// Indexes each side as its join asks.
void choose_indexes(const bound::Query& query, Plan& plan);
/// Works out how many rows each join, and the query, can give for one. Needs the indexes.
void derive_shapes(const bound::Query& query, Plan& plan);
/// Indexes each table by its PRIMARY KEY, unless a join does, so that a broken key is found.
void add_key_checks(const bound::Query& query, Plan& plan);
/// Where misses are diagnosed, gives each filtered side a shadow, which tells a key that was
/// filtered from one that never was.
void add_shadows(const bound::Query& query, Plan& plan);
/// Puts on disk each side that asks for it and has keys, by which its rows could be fetched.
void place_state(const bound::Query& query, Plan& plan);

struct Rule {
  std::string_view name;
  void (*apply)(const bound::Query& query, Plan& plan);
};

/// In the order in which they run.
inline constexpr std::array kRules{
    Rule{"find_ranges", find_ranges},
    Rule{"warn_of_key_casts", warn_of_key_casts},
    Rule{"check_driving_relation", check_driving_relation},
    Rule{"time_versions", time_versions},
    Rule{"await_matches", await_matches},
    Rule{"check_time_jumps", check_time_jumps},
    Rule{"want_primary_keys", want_primary_keys},
    Rule{"plan_two_way", plan_two_way},
    Rule{"choose_indexes", choose_indexes},
    Rule{"check_stored_clock", check_stored_clock},
    Rule{"derive_shapes", derive_shapes},
    Rule{"add_key_checks", add_key_checks},
    Rule{"add_shadows", add_shadows},
    Rule{"place_state", place_state},
};

/// Applies the rule and verifies the plan. The error of a broken plan names the rule.
void apply_rule(const Rule& rule, const bound::Query& query, Plan& plan);

}  // namespace tenon::plan
