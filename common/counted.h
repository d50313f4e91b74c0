#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "common/budget.h"

namespace tenon {

/// Reserves from an account before it allocates.
template <typename T>
struct AccountAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;

  AccountAllocator() = default;
  AccountAllocator(Account source) : account(std::move(source)) {}
  /// There is no move: a container that was moved from may go on.
  AccountAllocator(const AccountAllocator&) = default;
  AccountAllocator& operator=(const AccountAllocator&) = default;
  template <typename Other>
  AccountAllocator(const AccountAllocator<Other>& other) : account(other.account) {}

  T* allocate(size_t count) {
    account.reserve(bytes_of(count));
    try {
      return std::allocator<T>().allocate(count);
    } catch (...) {
      account.release(bytes_of(count));
      throw;
    }
  }
  void deallocate(T* memory, size_t count) {
    std::allocator<T>().deallocate(memory, count);
    account.release(bytes_of(count));
  }
  bool operator==(const AccountAllocator& other) const {
    return account.budget() == other.account.budget();
  }

  Account account;

 private:
  static size_t bytes_of(size_t count) { return count * sizeof(value_type[1]); }
};

/// A vector within a budget: `Counted<int> numbers(count, account)`.
template <typename T>
using Counted = std::vector<T, AccountAllocator<T>>;

/// Makes room for `count` more elements, with geometric growth.
template <typename T>
void reserve_more(Counted<T>& elements, size_t count) {
  if (elements.size() + count > elements.capacity()) {
    elements.reserve(std::max(elements.size() + count, elements.size() + (elements.size() / 2)));
  }
}

}  // namespace tenon
