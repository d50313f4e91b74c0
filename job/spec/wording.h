#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace tenon::job {

/// `1,234,567`
inline std::string grouped(uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

/// `1 row`, `1,200 rows`
inline std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

}  // namespace tenon::job
