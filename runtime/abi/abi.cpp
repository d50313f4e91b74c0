#include "runtime/abi/abi.h"

namespace tenon::runtime {

bool has_many_strings(Call* call) {
  const size_t bytes = call->context->arena.bytes_used();
  if (bytes - call->strings_at_pause < call->string_limit) {
    return false;
  }
  // A later loop of the same kernel gets as much again.
  call->strings_at_pause = bytes;
  return true;
}

}  // namespace tenon::runtime
