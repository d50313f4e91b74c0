#include "runtime/metrics.h"

#include <array>
#include <iterator>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/stream/port_state.h"

namespace tenon::runtime {
namespace {

template <typename Owner>
struct Count {
  std::string_view name;
  uint64_t Owner::* value;
  /// It only grows.
  bool is_counter;
};

constexpr std::array<Count<Metrics>, 5> kTotals{{
    {"rows_in", &Metrics::rows_in, true},
    {"rows_out", &Metrics::rows_out, true},
    {"late_rows", &Metrics::late_rows, true},
    {"rejected_rows", &Metrics::rejected_rows, true},
    {"early_rows", &Metrics::early_rows, true},
}};

constexpr std::array<Count<JoinMetrics>, 12> kJoinCounts{{
    {"rows", &JoinMetrics::rows, false},
    {"keys", &JoinMetrics::keys, false},
    {"bytes", &JoinMetrics::bytes, false},
    {"null_keys_skipped", &JoinMetrics::null_keys_skipped, true},
    {"unmatched_retractions", &JoinMetrics::unmatched_retractions, true},
    {"probes", &JoinMetrics::probes, true},
    {"matches", &JoinMetrics::matches, true},
    {"unmatched_probes", &JoinMetrics::unmatched_probes, true},
    {"ttl_evictions", &JoinMetrics::ttl_evictions, true},
    {"unavailable_values", &JoinMetrics::unavailable_values, true},
    {"fetched_keys", &JoinMetrics::fetched_keys, true},
    {"max_fan_out", &JoinMetrics::max_fan_out, false},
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

/// Writes the type of a metric, and returns its full name.
std::string declare(std::string& text, std::string_view name, bool is_counter) {
  std::string full = fmt::format("tenon_{}{}", name, is_counter ? "_total" : "");
  text += fmt::format("# TYPE {} {}\n", full, is_counter ? "counter" : "gauge");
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
  const auto write_total = [&](std::string_view name, bool is_counter, uint64_t value) {
    const std::string full = declare(text, name, is_counter);
    text += fmt::format("{} {}\n", full, value);
  };
  const auto write_joins = [&](std::string_view name, bool is_counter, const auto& value_of) {
    const std::string full = declare(text, fmt::format("join_{}", name), is_counter);
    for (const JoinMetrics& join : metrics.joins) {
      if (const std::optional value = value_of(join)) {
        text += fmt::format("{}{} {}\n", full, prometheus_label("join", join.alias), *value);
      }
    }
  };

  write_total("gate_open", false, metrics.gate_open ? 1 : 0);
  for (const auto& count : kTotals) {
    write_total(count.name, count.is_counter, metrics.*count.value);
  }
  for (const auto& count : kJoinCounts) {
    write_joins(count.name, count.is_counter,
                [&](const JoinMetrics& join) { return join.*count.value; });
  }
  write_joins("avg_fan_out", false, [](const JoinMetrics& join) { return join.avg_fan_out(); });
  write_joins("loaded", false,
              [](const JoinMetrics& join) { return join.phase == "loaded" ? 1 : 0; });
  write_joins("watermark_seconds", false, [](const JoinMetrics& join) {
    return join.watermark.transform(
        [](int64_t micros) { return static_cast<double>(micros) / 1e6; });
  });
  return text;
}

}  // namespace tenon::runtime
