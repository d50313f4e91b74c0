#include "runtime/metrics.h"

#include <array>
#include <iterator>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/prometheus.h"
#include "runtime/stream/port_state.h"

namespace tenon::runtime {
namespace {

template <typename Owner>
struct Count {
  std::string_view name;
  uint64_t Owner::* value;
  /// It only grows.
  bool is_counter;
  std::string_view help;
};

constexpr std::array<Count<Metrics>, 5> kTotals{{
    {"rows_in", &Metrics::rows_in, true, "Driving rows taken from upstream."},
    {"rows_out", &Metrics::rows_out, true, "Result rows."},
    {"late_rows", &Metrics::late_rows, true, "Rows set aside as late."},
    {"rejected_rows", &Metrics::rejected_rows, true, "Rows set aside as bad."},
    {"early_rows", &Metrics::early_rows, true, "Rows set aside as too far ahead."},
}};

constexpr std::array<Count<JoinMetrics>, 12> kJoinCounts{{
    {"rows", &JoinMetrics::rows, false, "Rows stored."},
    {"keys", &JoinMetrics::keys, false, "Keys stored."},
    {"bytes", &JoinMetrics::bytes, false, "Memory that the side takes."},
    {"null_keys_skipped", &JoinMetrics::null_keys_skipped, true,
     "Rows not stored, as their key is NULL."},
    {"unmatched_retractions", &JoinMetrics::unmatched_retractions, true,
     "Retractions that removed nothing."},
    {"probes", &JoinMetrics::probes, true, "Rows looked up."},
    {"matches", &JoinMetrics::matches, true, "Matches found."},
    {"unmatched_probes", &JoinMetrics::unmatched_probes, true, "Probes without a match."},
    {"ttl_evictions", &JoinMetrics::ttl_evictions, true, "Keys evicted by their TTL."},
    {"unavailable_values", &JoinMetrics::unavailable_values, true,
     "Large values that are NULL, as they are unknown."},
    {"fetched_keys", &JoinMetrics::fetched_keys, true, "Keys read from disk."},
    {"max_fan_out", &JoinMetrics::max_fan_out, false, "The most matches of one probe."},
}};

std::string json_of(const JoinMetrics& join) {
  const std::string watermark = join.watermark ? json_quoted(time_text(*join.watermark)) : "null";
  std::string text = fmt::format(R"({{"phase": "{}", "watermark": {})", join.phase, watermark);
  for (const auto& count : kJoinCounts) {
    text += fmt::format(R"(, "{}": {})", count.name, join.*count.value);
  }
  const std::string average = fmt::format("{}", join.avg_fan_out());
  return text + fmt::format(R"(, "avg_fan_out": {}{}}})", average,
                            average.find_first_of(".e") == std::string::npos ? ".0" : "");
}

/// Writes the meaning and the type of a metric, and returns its full name.
std::string declare(std::string& text, std::string_view name, bool is_counter,
                    std::string_view help) {
  std::string full = fmt::format("tenon_{}{}", name, is_counter ? "_total" : "");
  text += prometheus_heading(full, is_counter ? "counter" : "gauge", help);
  return full;
}

}  // namespace

std::string prometheus_label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (const char letter : printable(value)) {
    escaped += letter == '\\' || letter == '"' ? "\\" : "";
    escaped += letter;
  }
  return fmt::format(R"({{{}="{}"}})", name, escaped);
}

std::string to_json(const Metrics& metrics) {
  std::string text = fmt::format(R"({{"gate": "{}")", metrics.gate_open ? "open" : "closed");
  for (const auto& count : kTotals) {
    text += fmt::format(R"(, "{}": {})", count.name, metrics.*count.value);
  }
  text += R"(, "joins": {)";
  for (const JoinMetrics& join : metrics.joins) {
    text += fmt::format("{}{}: {}", &join == metrics.joins.data() ? "" : ", ",
                        json_quoted(join.alias), json_of(join));
  }
  return text + "}}";
}

std::string to_prometheus(const Metrics& metrics) {
  std::string text;
  const auto write_total = [&](std::string_view name, bool is_counter, std::string_view help,
                               uint64_t value) {
    const std::string full = declare(text, name, is_counter, help);
    text += fmt::format("{} {}\n", full, value);
  };
  const auto write_joins = [&](std::string_view name, bool is_counter, std::string_view help,
                               const auto& value_of) {
    const std::string full = declare(text, fmt::format("join_{}", name), is_counter, help);
    for (const JoinMetrics& join : metrics.joins) {
      if (const std::optional value = value_of(join)) {
        text += fmt::format("{}{} {}\n", full, prometheus_label("join", join.alias), *value);
      }
    }
  };

  write_total("gate_open", false, "Whether every build side has loaded.",
              metrics.gate_open ? 1 : 0);
  for (const auto& count : kTotals) {
    write_total(count.name, count.is_counter, count.help, metrics.*count.value);
  }
  for (const auto& count : kJoinCounts) {
    write_joins(count.name, count.is_counter, count.help,
                [&](const JoinMetrics& join) { return join.*count.value; });
  }
  write_joins("avg_fan_out", false, "Matches for each probe that had one.",
              [](const JoinMetrics& join) { return join.avg_fan_out(); });
  write_joins("loaded", false, "Whether the side has loaded.",
              [](const JoinMetrics& join) { return join.phase == "loaded" ? 1 : 0; });
  write_joins("watermark_seconds", false, "The side's watermark, since 1970.",
              [](const JoinMetrics& join) {
                return join.watermark.transform(
                    [](int64_t micros) { return static_cast<double>(micros) / 1e6; });
              });
  return text;
}

}  // namespace tenon::runtime
