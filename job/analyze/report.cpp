#include "job/analyze/report.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/text/convert.h"
#include "job/reports/row_reports.h"
#include "job/spec/wording.h"
#include "planner/explain/outline.h"

namespace tenon::job {
namespace {

double hit_rate(const runtime::JoinMetrics& metrics) {
  const auto hits = static_cast<double>(metrics.probes - metrics.unmatched_probes);
  return metrics.probes == 0 ? 0.0 : hits / static_cast<double>(metrics.probes);
}

/// Never 100% or 0% unless it is exactly that.
std::string percent(double share) {
  const bool is_exact = share == 0 || share == 1;
  return fmt::format("{:.1f}%", is_exact ? 100 * share : std::clamp(100 * share, 0.1, 99.9));
}

std::string size_text(uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) {
    return counted(bytes, "byte");
  }
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

double millis_of_nanos(uint64_t nanos) {
  return static_cast<double>(nanos) / 1e6;
}

double millis_of_micros(int64_t micros) {
  return static_cast<double>(micros) / 1e3;
}

/// Text is quoted, so that its spaces show.
std::string key_text(const std::vector<Value>& key) {
  constexpr size_t kLongest = 60;
  std::vector<std::string> parts;
  for (const Value& value : key) {
    const std::string whole =
        value.is_null() ? "NULL" : printable(format_value(value.type(), value.datum()));
    std::string text = fmt::format("{:.{}}", whole, kLongest);
    text += text.size() < whole.size() ? "..." : "";
    parts.push_back(!value.is_null() && value.type().is_bytes() ? "'" + text + "'" : text);
  }
  return parts.size() == 1 ? parts[0] : fmt::format("({})", fmt::join(parts, ", "));
}

void add_miss_lines(const JoinAnalysis& join, plan::Outline& lines) {
  for (const auto& [reason, rows] : join.reasons) {
    lines.push_back({"misses", fmt::format("{} {}{}{}", grouped(rows), name_of(reason.first),
                                           reason.second.empty() ? "" : ": ", reason.second)});
  }
  for (const MissedKey& key : join.missed_keys) {
    lines.push_back(
        {"missed", fmt::format("{}: {}{}", key_text(key.key),
                               key.uncertainty > 0 ? "at least " : "", counted(key.count, "row"))});
  }
  for (const NearMiss& near : join.near_misses) {
    const std::string example = fmt::format("{} is stored as {}", key_text(near.example_missed),
                                            key_text(near.example_stored));
    lines.push_back(
        {.label = "hint",
         .text = fmt::format("{}{} would match but for {}", join.is_sampled ? "at least " : "",
                             counted(near.rows, "row"), near.differences),
         .children = {{"example", example}, {"use", near.expression}}});
  }
}

plan::Line join_line(const JoinAnalysis& join) {
  const runtime::JoinMetrics& metrics = join.metrics;
  plan::Outline lines = {
      {"rows", fmt::format("{} in, {} out", grouped(metrics.probes), grouped(join.rows_out))},
      {"hit rate", metrics.probes == 0 ? "nothing was probed" : percent(hit_rate(metrics))},
      {"fan-out", fmt::format("{:.2f} on average, {} at most", metrics.avg_fan_out(),
                              grouped(metrics.max_fan_out))},
      {"memory", fmt::format("{} for {} under {}", size_text(metrics.bytes),
                             counted(metrics.rows, "row"), counted(metrics.keys, "key"))},
      {"time",
       fmt::format("{:.1f} ms to build, {:.1f} ms to probe", millis_of_nanos(metrics.build_nanos),
                   millis_of_nanos(metrics.probe_nanos))},
  };
  if (metrics.null_keys_skipped > 0) {
    lines.push_back(
        {"skipped", counted(metrics.null_keys_skipped, "build row") + " with a NULL key"});
  }
  add_miss_lines(join, lines);
  return {.label = "join", .text = metrics.alias, .children = std::move(lines)};
}

/// An element to a line, for an array that is `indent` deep.
std::string json_array(const std::vector<std::string>& elements, size_t indent) {
  if (elements.empty()) {
    return "[]";
  }
  const std::string line_start = '\n' + std::string(indent + 2, ' ');
  return fmt::format("[{}{}\n{:{}}]", line_start, fmt::join(elements, ',' + line_start), "",
                     indent);
}

std::string join_json(const JoinAnalysis& join) {
  constexpr size_t kIndent = 8;
  std::vector<std::string> reasons;
  reasons.reserve(join.reasons.size());
  for (const auto& [reason, rows] : join.reasons) {
    reasons.push_back(
        fmt::format(R"({{"reason": "{}", "conjunct": {}, "rows": {}}})", name_of(reason.first),
                    reason.second.empty() ? "null" : json_quoted(reason.second), rows));
  }
  std::vector<std::string> keys;
  keys.reserve(join.missed_keys.size());
  for (const MissedKey& key : join.missed_keys) {
    keys.push_back(fmt::format(R"({{"key": {}, "rows": {}, "exact": {}}})", key_json(key.key),
                               key.count, key.uncertainty == 0));
  }
  std::vector<std::string> hints;
  hints.reserve(join.near_misses.size());
  for (const NearMiss& near : join.near_misses) {
    hints.push_back(fmt::format(
        R"({{"differences": "{}", "rows": {}, "exact": {}, "missed": {}, "stored": {}, "use": {}}})",
        near.differences, near.rows, !join.is_sampled, key_json(near.example_missed),
        key_json(near.example_stored), json_quoted(near.expression)));
  }
  const runtime::JoinMetrics& metrics = join.metrics;
  return fmt::format(
      R"({{
        "alias": {}, "rows_in": {}, "rows_out": {}, "hit_rate": {},
        "avg_fan_out": {}, "max_fan_out": {},
        "stored_rows": {}, "stored_keys": {}, "bytes": {}, "null_keys_skipped": {},
        "build_ms": {}, "probe_ms": {},
        "misses": {},
        "missed_keys": {},
        "hints": {}
      }})",
      json_quoted(metrics.alias), metrics.probes, join.rows_out, hit_rate(metrics),
      metrics.avg_fan_out(), metrics.max_fan_out, metrics.rows, metrics.keys, metrics.bytes,
      metrics.null_keys_skipped, millis_of_nanos(metrics.build_nanos),
      millis_of_nanos(metrics.probe_nanos), json_array(reasons, kIndent), json_array(keys, kIndent),
      json_array(hints, kIndent));
}

/// The last stage has no operation, and so only its joins.
plan::Line stage_line(const StageAnalysis& stage, bool is_last) {
  const driver::StageMetrics& metrics = stage.metrics;
  plan::Line line{"stage", metrics.name};
  std::ranges::transform(stage.joins, std::back_inserter(line.children), join_line);
  if (!is_last) {
    line.children.push_back({"rows", fmt::format("{} in, {} out", grouped(metrics.rows_in),
                                                 grouped(metrics.rows_out))});
    line.children.push_back(
        {"time", fmt::format("{:.1f} ms after its joins", millis_of_nanos(metrics.nanos))});
  }
  if (metrics.spilled_bytes > 0) {
    line.children.push_back({"spilled", size_text(metrics.spilled_bytes)});
  }
  return line;
}

/// The member `stages` with the comma before it, or nothing.
std::string stages_json(const Analysis& analysis) {
  std::vector<std::string> stages;
  for (const auto& [metrics, own_joins] : analysis.stages) {
    std::vector<std::string> joins;
    std::ranges::transform(own_joins, std::back_inserter(joins), join_json);
    stages.push_back(fmt::format(
        R"({{"name": {}, "rows_in": {}, "rows_out": {}, "ms": {}, "spilled_bytes": {}, "joins": {}}})",
        json_quoted(metrics.name), metrics.rows_in, metrics.rows_out,
        millis_of_nanos(metrics.nanos), metrics.spilled_bytes, json_array(joins, 6)));
  }
  return stages.empty() ? "" : ",\n    \"stages\": " + json_array(stages, 4);
}

}  // namespace

std::string analysis_text(const Analysis& analysis) {
  const runtime::Metrics& metrics = analysis.metrics;
  plan::Line top{.label = "analysis",
                 .text = fmt::format("{} in, {} out", counted(metrics.rows_in, "row"),
                                     grouped(metrics.rows_out)),
                 .note = analysis.was_stopped ? "stopped before the input ended" : ""};
  if (metrics.late_rows > 0) {
    top.children.push_back({"late", counted(metrics.late_rows, "row")});
  }
  top.children.push_back({"time", fmt::format("{:.1f} ms to compile and load, {:.1f} ms to run",
                                              millis_of_micros(analysis.load_micros),
                                              millis_of_micros(analysis.run_micros))});
  for (const JoinAnalysis& join : analysis.joins) {
    top.children.push_back(join_line(join));
  }
  for (const StageAnalysis& stage : analysis.stages) {
    if (plan::Line line = stage_line(stage, &stage == &analysis.stages.back());
        !line.children.empty()) {
      top.children.push_back(std::move(line));
    }
  }
  return plan::outline_text({top});
}

std::string analysis_json(const Analysis& analysis) {
  std::vector<std::string> joins;
  joins.reserve(analysis.joins.size());
  for (const JoinAnalysis& join : analysis.joins) {
    joins.push_back(join_json(join));
  }
  const runtime::Metrics& metrics = analysis.metrics;
  return fmt::format(
      R"({{
    "rows_in": {}, "rows_out": {}, "late_rows": {}, "stopped": {},
    "load_ms": {}, "run_ms": {},
    "joins": {}
  }})",
      metrics.rows_in, metrics.rows_out, metrics.late_rows, analysis.was_stopped,
      millis_of_micros(analysis.load_micros), millis_of_micros(analysis.run_micros),
      json_array(joins, 4) + stages_json(analysis));
}

}  // namespace tenon::job
