#include "job/status/snapshot.h"

#include <functional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "runtime/prometheus.h"

namespace tenon::job {
namespace {

using runtime::prometheus_label;
using Unit = io::Vitals::Unit;

std::string json_seconds(std::optional<double> seconds) {
  return seconds ? fmt::format("{:.6f}", *seconds) : "null";
}

std::optional<int64_t> lag_bytes(const SourceStatus& source) {
  return source.unit == Unit::Bytes && !source.lag.empty() ? std::optional(source.lag.at(0))
                                                           : std::nullopt;
}

std::string json_of_source(const SourceStatus& source) {
  std::string text =
      fmt::format(R"({}: {{"stalled": {}, "connected": {}, "idle_seconds": {}, "age_seconds": {})",
                  json_quoted(source.name), !source.stall.empty(),
                  source.is_connected ? fmt::to_string(*source.is_connected) : "null",
                  json_seconds(source.idle), json_seconds(source.age));
  if (const std::optional<int64_t> bytes = lag_bytes(source)) {
    text += fmt::format(R"(, "lag_bytes": {})", *bytes);
  } else if (source.unit == Unit::Messages) {
    std::vector<std::string> partitions;
    partitions.reserve(source.lag.size());
    for (const auto& [partition, lag] : source.lag) {
      partitions.push_back(fmt::format(R"("{}": {})", partition, lag));
    }
    text += fmt::format(R"(, "lag_messages": {{{}}}, "delay_seconds": {})",
                        fmt::join(partitions, ", "), json_seconds(source.delay));
  }
  return text + '}';
}

/// Prometheus's text format. A metric appears with its first sample.
class Exposition {
 public:
  explicit Exposition(std::string& text) : text_(text) {}

  void begin(std::string_view name, std::string_view help, std::string_view type = "gauge") {
    name_ = fmt::format("tenon_{}", name);
    heading_ = runtime::prometheus_heading(name_, type, help);
  }

  void add(std::string_view suffix, std::optional<double> value) {
    if (value) {
      text_ += fmt::format("{}{}{} {}\n", std::exchange(heading_, {}), name_, suffix, *value);
    }
  }

  void add_gauge(std::string_view name, std::string_view help, std::optional<double> value) {
    begin(name, help);
    add("", value);
  }

 private:
  std::string& text_;
  std::string name_;
  std::string heading_;
};

void expose_sources(const std::vector<SourceStatus>& sources, Exposition& out) {
  const auto add = [&](std::string_view name, std::string_view help, const auto& value_of) {
    out.begin(name, help);
    for (const SourceStatus& source : sources) {
      out.add(prometheus_label("source", source.name), std::invoke(value_of, source));
    }
  };
  add("source_connected", "Whether its server answers.", &SourceStatus::is_connected);
  add("source_stalled", "Whether it fails /healthz.",
      [](const SourceStatus& source) { return !source.stall.empty(); });
  add("source_idle_seconds", "Time since its last row.", &SourceStatus::idle);
  add("source_age_seconds", "Time since the last moment of which the job has read everything.",
      &SourceStatus::age);
  add("source_delay_seconds", "Time from the timestamp of its last message to the reading of it.",
      &SourceStatus::delay);
  add("source_lag_bytes", "Of its files or its database's log: what is not read yet.", lag_bytes);

  out.begin("source_lag_messages", "Offsets of the partition that are not read yet.");
  for (const SourceStatus& source : sources) {
    std::string labels = prometheus_label("source", source.name);
    labels.pop_back();
    for (const auto& [partition, lag] :
         source.unit == Unit::Messages ? source.lag : io::Vitals::Offsets()) {
      out.add(fmt::format(R"({},partition="{}"}})", labels, partition), lag);
    }
  }
}

void expose_latencies(const Latencies& latencies, Exposition& out) {
  out.begin("latency_seconds", "Time from the reading of a driving row until it is joined.",
            "histogram");
  for (size_t bound = 0; bound < Latencies::kBounds.size(); ++bound) {
    out.add(fmt::format(R"(_bucket{{le="{}"}})", Latencies::kBounds[bound]),
            latencies.within[bound]);
  }
  out.add(R"(_bucket{le="+Inf"})", latencies.rows);
  out.add("_sum", latencies.sum);
  out.add("_count", latencies.rows);
}

}  // namespace

std::string Snapshot::stalls() const {
  std::string lines;
  for (const SourceStatus& source : sources) {
    if (!source.stall.empty()) {
      lines += fmt::format("{} is stalled: {}\n", printable(source.name), source.stall);
    }
  }
  return lines;
}

std::string Snapshot::to_json() const {
  std::string text = runtime::to_json(engine.value_or(runtime::Metrics()));
  add_to_json(tables, text);
  if (!is_watched) {
    return text;
  }
  text.pop_back();
  text += fmt::format(R"(, "ready": {}, "healthy": {})", is_ready, stalls().empty());
  text += fmt::format(R"(, "waiting": {{"for": "{}", "seconds": {}, "detail": {}}})",
                      kAwaitedNames[std::to_underlying(awaited)], json_seconds(waited),
                      json_quoted(wait));
  std::vector<std::string> members(sources.size());
  std::ranges::transform(sources, members.begin(), json_of_source);
  text += fmt::format(R"(, "sources": {{{}}})", fmt::join(members, ", "));
  if (unsaved) {
    text += fmt::format(R"(, "checkpoint": {{"age_seconds": {}, "unsaved_seconds": {}}})",
                        json_seconds(checkpoint_age), json_seconds(unsaved));
  }
  return text +
         fmt::format(
             R"(, "latency": {{"rows": {}, "sum_seconds": {}, "p50_seconds": {}, "p99_seconds": {}}}}})",
             latencies.rows, json_seconds(latencies.sum), json_seconds(latencies.bound_of(0.5)),
             json_seconds(latencies.bound_of(0.99)));
}

std::string Snapshot::to_prometheus() const {
  // Counters of 0, before those of a checkpoint, would look like a burst of rows.
  std::string text = engine ? runtime::to_prometheus(*engine) : "";
  add_to_prometheus(tables, text);
  if (!is_watched) {
    return text;
  }
  Exposition out(text);
  out.add_gauge("ready", "Whether /ready succeeds.", is_ready);
  out.add_gauge("healthy", "Whether /healthz succeeds.", stalls().empty());
  out.begin("waiting_seconds", "For how long the job has been waiting for this, or 0.");
  for (size_t kind = 1; kind < kAwaitedNames.size(); ++kind) {
    out.add(prometheus_label("for", kAwaitedNames[kind]),
            kind == std::to_underlying(awaited) ? waited : 0);
  }
  expose_sources(sources, out);
  out.add_gauge("checkpoint_age_seconds", "Time since the last checkpoint was written.",
                checkpoint_age);
  out.add_gauge("checkpoint_unsaved_seconds",
                "For how long the job has had something that no checkpoint holds.", unsaved);
  expose_latencies(latencies, out);
  return text;
}

}  // namespace tenon::job
