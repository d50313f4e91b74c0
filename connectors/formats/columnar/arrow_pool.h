#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include <arrow/memory_pool.h>

#include "common/budget.h"
#include "connectors/formats/columnar/carried_failure.h"

namespace tenon::io {

/// The memory of one of libarrow's readers or writers, which reserves before it allocates. It must
/// be made as a shared_ptr, and keeps itself alive for as long as one of its blocks is in use.
class ArrowPool final : public arrow::MemoryPool, public std::enable_shared_from_this<ArrowPool> {
 public:
  /// What becomes of the allocation that the budget refuses. Either way `failure` has the error.
  enum class OnRefusal : uint8_t { Fail, Allocate };

  explicit ArrowPool(OnRefusal on_refusal) : on_refusal_(on_refusal) {}

  /// A pipe's schema is read before there is a budget.
  void count_in(Account account);
  /// Refuses to hold more than `bytes`, as the budget would.
  void set_ceiling(int64_t bytes);
  CarriedFailure& failure() { return failure_; }

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** block) override;
  void Free(uint8_t* block, int64_t size, int64_t alignment) override;

  int64_t bytes_allocated() const override { return statistics_.bytes_allocated(); }
  int64_t total_bytes_allocated() const override { return statistics_.total_bytes_allocated(); }
  int64_t num_allocations() const override { return statistics_.num_allocations(); }
  std::string backend_name() const override { return "tenon"; }

 private:
  arrow::Status reserve(int64_t bytes);
  void release_unused();

  OnRefusal on_refusal_;
  CarriedFailure failure_;
  std::mutex mutex_;
  arrow::internal::MemoryPoolStats statistics_;
  Reservation reservation_;
  int64_t ceiling_ = INT64_MAX;
  size_t blocks_ = 0;
  std::shared_ptr<ArrowPool> self_;
};

}  // namespace tenon::io
