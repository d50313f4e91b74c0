#include "job/status/table_status.h"

#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "runtime/metrics.h"
#include "runtime/prometheus.h"

namespace tenon::job {
namespace {

std::string age_of(const TableStatus& table) {
  const std::chrono::duration<double> age = std::chrono::steady_clock::now() - table.loaded_at;
  return fmt::format("{:.3f}", age.count());
}

}  // namespace

void add_to_json(std::span<const TableStatus> tables, std::string& metrics) {
  std::vector<std::string> members;
  members.reserve(tables.size());
  for (const TableStatus& table : tables) {
    members.push_back(
        fmt::format(R"({}: {{"version": {}, "age_seconds": {}, "reload_failures": {}}})",
                    json_quoted(table.name), table.version, age_of(table), table.failures));
  }
  if (!members.empty()) {
    metrics.insert(metrics.size() - 1,
                   fmt::format(R"(, "tables": {{{}}})", fmt::join(members, ", ")));
  }
}

void add_to_prometheus(std::span<const TableStatus> tables, std::string& metrics) {
  const auto add = [&](std::string_view name, std::string_view type, std::string_view help,
                       const auto& value_of) {
    metrics += tables.empty()
                   ? ""
                   : runtime::prometheus_heading(fmt::format("tenon_table_{}", name), type, help);
    for (const TableStatus& table : tables) {
      metrics += fmt::format("tenon_table_{}{} {}\n", name,
                             runtime::prometheus_label("table", table.name), value_of(table));
    }
  };
  add("version", "gauge", "How many versions of the table have been loaded.",
      [](const TableStatus& table) { return table.version; });
  add("age_seconds", "gauge", "Time since the table was loaded.", age_of);
  add("reload_failures_total", "counter", "Loads that failed.",
      [](const TableStatus& table) { return table.failures; });
}

}  // namespace tenon::job
