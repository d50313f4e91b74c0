#include "common/budget.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/buffer_pool.h"
#include "common/error.h"
#include "common/machine.h"

namespace tenon {
namespace {

using Use = Budget::Use;

constinit thread_local const Account* current_account = nullptr;

uint64_t default_limit() {
  static const uint64_t limit = usable_memory() / 5 * 4;
  return limit;
}

uint64_t less(uint64_t number, uint64_t by) {
  return number - std::min(number, by);
}

/// What counts toward the limit.
uint64_t counted(const Budget& budget) {
  return budget.used(Use::State) + less(budget.used(Use::Work), Budget::kWorkAllowance);
}

Error limit_error(const Budget& budget, Use use, const std::string& purpose, uint64_t bytes) {
  const uint64_t needed = budget.limit() + less(bytes, budget.room(use));
  return {ErrorKind::Limit,
          fmt::format("{} takes the query to {} bytes, past the memory_limit of {}", purpose,
                      std::max(needed, budget.limit() + 1), budget.limit()),
          {},
          use == Use::State ? "SET state = 'disk', SET memory_limit higher, or store less: filter "
                              "the side, read fewer of its columns, or bound a stream's state"
                            : "SET memory_limit higher, or use fewer threads or narrower rows"};
}

}  // namespace

// Half of the range leaves room to add to it.
Budget::Budget(std::optional<uint64_t> limit)
    : limit_(std::min(limit ? *limit : default_limit(), UINT64_MAX / 2)) {}

uint64_t Budget::room(Use use) const {
  const uint64_t unused_allowance = use == Use::Work ? less(kWorkAllowance, used(Use::Work)) : 0;
  return less(limit_, counted(*this)) + unused_allowance;
}

size_t Budget::batch_bytes(size_t wanted, size_t copies) const {
  constexpr size_t kLeastBytes = size_t{16} << 10;
  // Readers, the join and the writers each ask, and a batch may pass its size by a frame.
  constexpr size_t kShares = 6;
  return std::min(wanted, std::max<size_t>(room(Use::Work) / kShares / copies, kLeastBytes));
}

bool Budget::try_reserve(Use use, uint64_t bytes) {
  if (bytes > room(use)) {
    return false;
  }
  // Another thread may have taken the same room.
  used_[std::to_underlying(use)] += bytes;
  if (counted(*this) > limit_) {
    release(use, bytes);
    return false;
  }
  return true;
}

Account::Account(std::shared_ptr<Budget> budget, Use use, std::string purpose)
    : terms_(budget == nullptr
                 ? nullptr
                 : std::make_shared<const Terms>(std::move(budget), use, std::move(purpose))) {}

void Account::reserve(size_t bytes) const {
  if (terms_ == nullptr) {
    return;
  }
  if (!budget()->try_reserve(terms_->use, bytes)) {
    throw limit_error(*budget(), terms_->use, terms_->purpose, bytes);
  }
  // Idle buffers are the process's memory too.
  BufferPool::instance().keep_at_most(budget()->room(terms_->use));
}

void Account::release(size_t bytes) const {
  if (terms_ != nullptr) {
    budget()->release(terms_->use, bytes);
  }
}

const Account& Account::current() {
  static constinit const Account kNone;
  return current_account == nullptr ? kNone : *current_account;
}

AccountScope::AccountScope(const Account& account)
    : outer_(std::exchange(current_account, &account)) {}

AccountScope::~AccountScope() {
  current_account = outer_;
}

}  // namespace tenon
