#pragma once

namespace tenon {

/// Fetches into the second-level cache, which can wait for several times as many lines at once as
/// the first.
inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

/// For a line that is about to be written. Stores leave in order, so one that misses holds up all.
inline void prefetch_to_write(const void* address) {
  __builtin_prefetch(address, 1, 3);
}

}  // namespace tenon
