#include "planner/explain/wording.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "common/metadata_options.h"
#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/url.h"
#include "planner/lookup.h"

namespace tenon::plan {
namespace {

bool skips_history(const bound::Query& query, const bound::Relation& relation) {
  const auto option = relation.options.find("seek_to");
  return option == relation.options.end() ? query.settings.seek_to_latest
                                          : same_name(option->second, "latest");
}

std::string load_text(const bound::Query& query, const bound::Relation& relation,
                      const bound::Snapshot& snapshot) {
  std::string text = "ends at history_end";
  if (snapshot.load_completed_time) {
    text = "ends when the watermark reaches " + timestamp_text(*snapshot.load_completed_time);
  }
  if (snapshot.load_completed_idle_timeout) {
    text += ", or after an idle " + duration_text(*snapshot.load_completed_idle_timeout);
  } else if (!snapshot.load_completed_time) {
    text += ", or at once if there is no history";
  }
  if (skips_history(query, relation)) {
    text += "; seek_to skips the history";
  }
  return text;
}

std::string versions_text(const StreamPolicy& policy) {
  const auto& most = policy.keep_versions;
  std::string text = most ? fmt::format("at most {} versions of each key", *most) : "every version";
  if (policy.pruned) {
    return text + ", until no timely driving row can meet it";
  }
  return most ? text : text + ", without bound";
}

std::string two_way_text(const bound::Relation& relation, const StreamPolicy& policy) {
  if (!policy.reach) {
    return "every row, without bound";
  }
  // A strict bound is a microsecond short of a round length.
  const int64_t ticks = ticks_of(relation.columns[relation.watermark->column].type);
  const int64_t micros =
      floor_div(*policy.reach, ticks) + (floor_mod(*policy.reach, ticks) != 0 ? 1 : 0);
  const bool strict = micros % 1000 == 999 || micros % 1000 == -1;
  std::string text = fmt::format("each row until the other stream's watermark {} its time",
                                 strict ? "reaches" : "is above");
  if (const int64_t reach = micros + (strict ? 1 : 0); reach != 0) {
    const std::string length = duration_text(reach);
    text += reach < 0 ? " - " + length.substr(1) : " + " + length;
  }
  return text;
}

std::string state_text(const bound::Relation& relation, const Source& source, const Side& side) {
  if (!side.stream->gated) {
    return two_way_text(relation, *side.stream);
  }
  if (side.keeps == Keeps::Versions) {
    return source.history_only ? "every version in the history" : versions_text(*side.stream);
  }
  if (side.keeps == Keeps::Latest) {
    return "the last row of each key";
  }
  if (!relation.primary_key.empty()) {
    return fmt::format("one row for each PRIMARY KEY ({})",
                       joined(column_names(relation, relation.primary_key)));
  }
  return "every row that was added and not retracted";
}

}  // namespace

std::string_view name_of(JoinKind kind) {
  constexpr std::array<std::string_view, 6> kNames = {"INNER", "LEFT",  "SEMI",
                                                      "ANTI",  "RIGHT", "FULL"};
  return kNames[std::to_underlying(kind)];
}

std::string_view name_of(Clause clause) {
  constexpr std::array<std::string_view, 3> kNames = {"ON", "WHERE", "SELECT"};
  return kNames[std::to_underlying(clause)];
}

std::string_view name_of(Shape shape) {
  constexpr std::array<std::string_view, 3> kNames = {"map", "filter", "many"};
  return kNames[std::to_underlying(shape)];
}

std::string_view form_of(const Plan& plan, size_t side) {
  const std::optional<StreamPolicy>& stream = plan.sides[side].stream;
  if (stream && !stream->gated) {
    return "TWO-WAY";
  }
  if (const Keeps keeps = plan.sides[side].keeps; keeps != Keeps::All) {
    return keeps == Keeps::Latest ? "LATEST" : "ASOF";
  }
  return stream && !source_of(plan, side).history_only ? "SNAPSHOT" : "";
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    text += i == 0 ? "" : separator;
    text += parts[i];
  }
  return text;
}

std::string duration_text(int64_t micros) {
  constexpr std::array<std::pair<uint64_t, std::string_view>, 6> kUnits = {{
      {86'400'000'000, "d"},
      {3'600'000'000, "h"},
      {60'000'000, "m"},
      {1'000'000, "s"},
      {1'000, "ms"},
      {1, "us"},
  }};
  uint64_t rest = micros < 0 ? 0 - static_cast<uint64_t>(micros) : micros;
  std::vector<std::string> parts;
  for (const auto& [length, unit] : kUnits) {
    if (rest >= length) {
      parts.push_back(fmt::format("{}{}", rest / length, unit));
      rest %= length;
    }
  }
  return parts.empty() ? "0s" : (micros < 0 ? "-" : "") + joined(parts, " ");
}

std::string timestamp_text(int64_t micros) {
  return format_value(TypeId::Timestamp, Datum::of(micros));
}

std::string comparison_sql(const Comparison& comparison) {
  Expr compare;
  compare.kind = ExprKind::Compare;
  compare.type = TypeId::Boolean;
  compare.op = comparison.op;
  compare.args = {comparison.probe, comparison.build};
  return to_sql(compare);
}

std::vector<std::string> column_names(const bound::Relation& relation,
                                      const std::vector<size_t>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const size_t column : columns) {
    names.push_back(relation.columns[column].name);
  }
  return names;
}

std::string options_text(const bound::Relation& relation) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : relation.options) {
    if (std::ranges::contains(kMetadataOptions, name)) {
      parts.push_back(fmt::format("{} = '{}'", name, printable(value)));
    } else if (name != "path") {
      parts.push_back(name);
    } else if (shown_paths(value) != relation.name) {
      parts.push_back(fmt::format("path = '{}'", shown_paths(value)));
    }
  }
  return parts.empty() ? "" : fmt::format("WITH ({})", joined(parts));
}

std::string watermark_text(const bound::Relation& relation) {
  const auto& [column, delay] = *relation.watermark;
  const std::string& name = relation.columns[column].name;
  const std::string text = delay == 0 ? name : fmt::format("{} - {}", name, duration_text(delay));
  return relation.max_time_jump ? fmt::format("{}, setting aside a row over {} ahead of it", text,
                                              duration_text(*relation.max_time_jump))
                                : text;
}

std::vector<Fact> stream_facts(const bound::Query& query, const Plan& plan, size_t side) {
  const std::optional<StreamPolicy>& stream = plan.sides[side].stream;
  std::vector<Fact> facts;
  if (plan.sides[side].is_on_disk) {
    facts.push_back({"disk", "holds its rows; memory keeps the keys that are in use"});
  }
  if (!stream) {
    return facts;
  }
  const Source& source = source_of(plan, side);
  const bound::Relation& relation = query.relations[source.relation];
  const bound::Snapshot& snapshot = stream->snapshot;
  facts.insert(facts.begin(), {"state", state_text(relation, source, plan.sides[side])});
  if (stream->gated) {
    facts.push_back({"load", load_text(query, relation, snapshot) +
                                 (source.history_only ? "; live rows are ignored" : "")});
  }
  if (stream->defers_changes) {
    facts.push_back({"changes", "are applied once the watermark reaches their " +
                                    relation.columns[*snapshot.on_time].name});
  }
  if (stream->wait_on_miss) {
    facts.push_back({"miss", "a row waits up to " + duration_text(*stream->wait_on_miss) +
                                 " for its match, and later rows wait behind it"});
  }
  if (snapshot.state_ttl) {
    facts.push_back({"ttl", "evicts a key that is neither probed nor changed for " +
                                duration_text(*snapshot.state_ttl)});
  }
  return facts;
}

std::string await_text(const bound::Query& query, const Plan& plan, const Await& await) {
  const Side& side = plan.sides[await.side];
  std::string text =
      fmt::format("until the watermark of {} is above {}", side.alias, to_sql(*await.time));
  if (query.relations[source_of(plan, await.side).relation].idle_timeout) {
    text += ", or its idle_timeout has passed";
  }
  return text;
}

}  // namespace tenon::plan
