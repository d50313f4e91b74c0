#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "common/arena.h"

namespace tenon {

/// What the functions that generated code calls may use. Each executing thread has its own.
struct CallContext {
  /// Holds computed strings until their frame is done.
  Arena arena;
  /// Why the last call trapped, where the function has more to say than its trap site.
  std::string trap_reason;
  /// Set with what no TRY may hide: a lack of memory, or input that is not sound.
  bool has_failed = false;
  /// What was thrown then.
  std::exception_ptr failure;
  /// What `now()` gives, in microseconds from 1970.
  int64_t now = 0;
  /// The last JSON text that was too long for the thread's own store of parsed texts.
  std::shared_ptr<void> long_json;
};

}  // namespace tenon
