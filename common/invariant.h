#pragma once

#include <source_location>
#include <string_view>

namespace tenon {

[[noreturn]] void throw_broken_invariant(std::string_view claim, std::source_location place);

/// States what must hold, in every build. Throws error[internal] rather than go on to a wrong
/// answer. A check that is too costly for that stands under `Thresholds::audits`.
inline void invariant(bool holds, std::string_view claim,
                      std::source_location place = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    throw_broken_invariant(claim, place);
  }
}

}  // namespace tenon
