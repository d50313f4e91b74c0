#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

namespace tenon::job {

/// Of a table that a live job may load again.
struct TableStatus {
  std::string name;
  uint64_t version = 1;
  uint64_t failures = 0;
  std::chrono::steady_clock::time_point loaded_at = std::chrono::steady_clock::now();
};

/// Each adds the tables, if there are any, to the engine's metrics.
void add_to_json(std::span<const TableStatus> tables, std::string& metrics);
void add_to_prometheus(std::span<const TableStatus> tables, std::string& metrics);

}  // namespace tenon::job
