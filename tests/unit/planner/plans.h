#pragma once

#include <string>

#include "binder/binder.h"
#include "planner/planner.h"

namespace tenon::plan {

/// `select`, over the relations that the planner's tests share.
inline bound::Query query_of(const std::string& select) {
  return bind_script(R"(
    CREATE TABLE a (k INT, x INT, raw VARCHAR);
    CREATE TABLE b (k INT, j INT, y INT, unread VARCHAR);
    CREATE TABLE c (j INT PRIMARY KEY, lo INT, hi INT);
    CREATE STREAM l (k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL 1 SECOND);
    CREATE STREAM r (k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL 1 SECOND);
    CREATE STREAM keyed (id INT PRIMARY KEY, k INT);
  )" + select);
}

inline Plan plan_of(const std::string& select) {
  const bound::Query query = query_of(select);
  return make_plan(query, query.select);
}

inline constexpr const char* kTwoWayLeft =
    "SELECT l.k, r.ts FROM l LEFT JOIN r ON l.k = r.k AND r.ts >= l.ts - INTERVAL 2 SECOND "
    "AND r.ts < l.ts + INTERVAL 5 SECOND";

}  // namespace tenon::plan
