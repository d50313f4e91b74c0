#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace tenon {

/// The memory of one query. Whatever is large reserves from it first, through an Account.
///
/// State (build sides, and changes that wait) counts in full. Rows on their way through count
/// beyond an allowance, so that a query whose state just fits can still move.
class Budget {
 public:
  enum class Use : uint8_t { State, Work };

  static constexpr uint64_t kWorkAllowance = uint64_t{32} << 20;

  /// Without a limit it has 80% of what the process may use.
  explicit Budget(std::optional<uint64_t> limit = {});

  uint64_t limit() const { return limit_; }
  uint64_t used(Use use) const { return used_[std::to_underlying(use)].load(); }
  /// How much more could be reserved now.
  uint64_t room(Use use) const;
  /// `wanted`, or less if `copies` batches of that size would take much of the room that is left.
  size_t batch_bytes(size_t wanted, size_t copies) const;

  bool try_reserve(Use use, uint64_t bytes);
  void release(Use use, uint64_t bytes) { used_[std::to_underlying(use)] -= bytes; }

 private:
  uint64_t limit_;
  std::atomic<uint64_t> used_[2] = {};
};

/// One use of a budget. Copies share it, and a default one counts nothing.
class Account {
 public:
  Account() = default;
  /// `purpose` begins the error: `storing users`, `reading orders`.
  Account(std::shared_ptr<Budget> budget, Budget::Use use, std::string purpose);

  /// Null if it counts nothing.
  Budget* budget() const { return terms_ == nullptr ? nullptr : terms_->budget.get(); }
  uint64_t room() const { return terms_ == nullptr ? UINT64_MAX : budget()->room(terms_->use); }
  /// As Budget::batch_bytes.
  size_t batch_bytes(size_t wanted, size_t copies) const {
    return terms_ == nullptr ? wanted : budget()->batch_bytes(wanted, copies);
  }

  /// Throws error[limit].
  void reserve(size_t bytes) const;
  void release(size_t bytes) const;

  /// That of this thread's innermost AccountScope.
  static const Account& current();

 private:
  struct Terms {
    std::shared_ptr<Budget> budget;
    Budget::Use use;
    std::string purpose;
  };
  std::shared_ptr<const Terms> terms_;
};

/// While it lives, the large Buffers that this thread makes reserve from `account`, unless they
/// name another. The account must outlive it.
class AccountScope {
 public:
  explicit AccountScope(const Account& account);
  AccountScope(const AccountScope&) = delete;
  AccountScope& operator=(const AccountScope&) = delete;
  ~AccountScope();

 private:
  const Account* outer_;
};

/// Bytes of an account, which go back when it ends.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(Account account, size_t bytes = 0) : account_(std::move(account)) {
    resize(bytes);
  }
  Reservation(Reservation&& other) noexcept
      : account_(std::move(other.account_)), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Reservation() { resize(0); }

  const Account& account() const { return account_; }
  size_t bytes() const { return bytes_; }

  /// Growth may throw error[limit], and then changes nothing.
  void resize(size_t bytes) {
    if (bytes > bytes_) {
      account_.reserve(bytes - bytes_);
    } else if (bytes < bytes_) {
      account_.release(bytes_ - bytes);
    }
    bytes_ = bytes;
  }

 private:
  Account account_;
  size_t bytes_ = 0;
};

}  // namespace tenon
