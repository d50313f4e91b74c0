#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "planner/plan.h"

/// The words for the parts of a plan, which all of its forms share.
namespace tenon::plan {

std::string_view name_of(JoinKind kind);
std::string_view name_of(Clause clause);
std::string_view name_of(Shape shape);

/// `LATEST`, `ASOF`, `SNAPSHOT` or `TWO-WAY`; empty for a plain join of rows that never change.
std::string_view form_of(const Plan& plan, size_t side);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// `90s` is `1m 30s`.
std::string duration_text(int64_t micros);
std::string timestamp_text(int64_t micros);

/// `probe op build`.
std::string comparison_sql(const Comparison& comparison);

std::vector<std::string> column_names(const bound::Relation& relation,
                                      const std::vector<size_t>& columns);

/// `WITH (path = 'a.csv', header)`, or empty. Any other option may hold a secret, so it is only
/// named.
std::string options_text(const bound::Relation& relation);

/// `ts - 5s`, of a relation that has a watermark.
std::string watermark_text(const bound::Relation& relation);

/// One line of a plan: what it tells of, and the telling.
struct Fact {
  std::string label;
  std::string text;
};

/// When the load of a stream side ends, and what its state holds for how long. Empty for a table.
std::vector<Fact> stream_facts(const bound::Query& query, const Plan& plan, size_t side);

/// What an ASOF stream must show before a driving row goes on.
std::string await_text(const bound::Query& query, const Plan& plan, const Await& await);

}  // namespace tenon::plan
