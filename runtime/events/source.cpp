#include "runtime/events/source.h"

#include <algorithm>
#include <array>

namespace tenon::runtime {
namespace {

constexpr std::array<std::string_view, 4> kOpNames = {"+I", "-U", "+U", "-D"};

}  // namespace

std::string_view name_of(Op op) {
  return kOpNames[static_cast<size_t>(op)];
}

std::optional<Op> parse_op(std::string_view name) {
  const auto* found = std::find(kOpNames.begin(), kOpNames.end(), name);
  if (found == kOpNames.end()) {
    return std::nullopt;
  }
  return static_cast<Op>(found - kOpNames.begin());
}

}  // namespace tenon::runtime
