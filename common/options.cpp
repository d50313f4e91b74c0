#include "common/options.h"

#include <ranges>

#include <fmt/ranges.h>

namespace tenon {

std::string pack_list(const std::vector<std::string>& items) {
  return fmt::to_string(fmt::join(items, std::string_view("\0", 1)));
}

std::vector<std::string> unpack_list(std::string_view value) {
  if (value.empty()) {
    return {""};
  }
  return value | std::views::split('\0') | std::ranges::to<std::vector<std::string>>();
}

}  // namespace tenon
