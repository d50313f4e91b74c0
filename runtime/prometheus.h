#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

namespace tenon::runtime {

/// The lines that stand before the samples of a metric.
inline std::string prometheus_heading(std::string_view name, std::string_view type,
                                      std::string_view help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

}  // namespace tenon::runtime
