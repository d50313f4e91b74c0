#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/budget.h"
#include "common/column.h"
#include "connectors/host.h"
#include "runtime/events/sizes.h"

/// How readers and writers keep within the query's budget.
namespace tenon::io {

Account reading_account(const Host& host, std::string_view relation);
Account writing_account(const Host& host);

/// The size of a chunk, a batch or a queue: its threshold, or less while the budget is tight.
struct Portion {
  Account account;
  size_t threshold = SIZE_MAX;
  /// How many times that size may be in memory at once.
  size_t copies = 1;

  size_t bytes() const { return account.batch_bytes(threshold, copies); }
};

using runtime::value_bytes;

/// Halves `count` until `size_of(count)` is at most `bytes`, or one row is left.
template <typename SizeOf>
size_t rows_within(size_t bytes, size_t count, SizeOf size_of) {
  while (count > 1 && size_of(count) > bytes) {
    count /= 2;
  }
  return count;
}

}  // namespace tenon::io
