#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/error.h"

namespace tenon {

/// Counts what a script takes on its way to machine code: tokens, trees, constants and IR. That is
/// hundreds of bytes for each byte of SQL, so each stage says what it is about to make. It may use
/// the `memory_limit` and the allowance that a Budget gives to work.
class ScriptMemory {
 public:
  /// Without a limit it has that of a default Budget.
  explicit ScriptMemory(std::optional<uint64_t> limit = {}, uint64_t used = 0);

  uint64_t used() const { return used_; }

  /// Throws error[limit].
  void take(uint64_t bytes, std::optional<Span> span = {}) {
    used_ += bytes;
    if (used_ > most_) [[unlikely]] {
      fail(span);
    }
  }
  void give_back(uint64_t bytes) { used_ -= bytes; }

 private:
  [[noreturn]] void fail(std::optional<Span> span) const;

  uint64_t most_;
  uint64_t used_;
};

}  // namespace tenon
