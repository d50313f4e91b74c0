#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "runtime/abi/abi.h"

namespace tenon::runtime {

/// Brings the keys of a side on disk into its table, where probes find them as in any other. A key
/// is there with all its rows, or not at all. One thread uses it at a time.
class Pager {
 public:
  struct Fetched {
    /// How many of those asked for, from the first on, are now in the table or known to be absent.
    uint32_t ready = 0;
    bool has_new_rows = false;
  };

  virtual ~Pager() = default;

  /// Lets keys go if the table is too large. Nobody may be holding row numbers.
  virtual void trim() = 0;
  /// Whether it must not fetch more before that.
  virtual bool is_overfull() const = 0;
  /// Keeps the keys of these rows for longer.
  virtual void note_used(std::span<const uint32_t> rows) = 0;
  /// Fetches the keys of some tuples, or at least of the first. `keys` is as Call::values.
  virtual Fetched fetch(const ValueArray* keys, std::span<const uint32_t> tuples) = 0;

  /// Calls `visit` with each row of the side, wherever it is.
  virtual void visit_rows(const std::function<void(const char* row)>& visit) = 0;
  virtual uint64_t fetched_keys() const = 0;
};

}  // namespace tenon::runtime
