#pragma once

#include <memory>
#include <optional>

#include "runtime/engine.h"

namespace tenon::runtime {

/// Takes a few driving rows straight through the kernels, and hands out the values where they lie.
/// Once its buffers are there it allocates nothing. One thread uses it at a time.
class DirectCall {
 public:
  /// Hears of the values of each output row in turn. A string lasts only during the call.
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual void take(size_t column, std::optional<Datum> value) = 0;
  };

  explicit DirectCall(const Engine& engine);
  DirectCall(const DirectCall&) = delete;
  DirectCall& operator=(const DirectCall&) = delete;
  ~DirectCall();

  /// Gives false where the rows need all that a Run does, as under LIMIT or for a trap. The query
  /// has then not changed, and what the receiver has heard is void.
  bool run(const Batch& rows, Receiver& receiver);

 private:
  struct Parts;

  bool run_parts(const Batch& rows, Receiver& receiver);

  Engine::State& engine_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tenon::runtime
