#pragma once

namespace tenon {

/// Fetches into the second-level cache, which can wait for several times as many lines at once as
/// the first.
inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

}  // namespace tenon
