#include "common/budget.h"

#include <cstring>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/buffer.h"
#include "common/counted.h"
#include "common/error.h"
#include "common/parallel.h"

namespace tenon {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum Budget::Use;

constexpr size_t kMegabyte = size_t{1} << 20;

class BudgetTest : public ::testing::Test {
 protected:
  std::shared_ptr<Budget> budget_ = std::make_shared<Budget>(8 * kMegabyte);
  Account state_{budget_, State, "storing u"};
  Account work_{budget_, Work, "joining rows"};
};

TEST_F(BudgetTest, StateMayReachTheLimitAndNoMore) {
  Reservation reservation(state_, 8 * kMegabyte);
  EXPECT_THAT([&] { reservation.resize((8 * kMegabyte) + 1); },
              ThrowsMessage<Error>(HasSubstr(
                  "storing u takes the query to 8388609 bytes, past the memory_limit of 8388608")));
  EXPECT_EQ(budget_->used(State), 8 * kMegabyte);
  reservation = {};
  EXPECT_EQ(budget_->used(State), 0U);
}

TEST_F(BudgetTest, WorkCountsBeyondItsAllowance) {
  const Reservation state(state_, 6 * kMegabyte);
  Reservation work(work_, Budget::kWorkAllowance);
  EXPECT_EQ(state_.room(), 2 * kMegabyte);
  work.resize(Budget::kWorkAllowance + (2 * kMegabyte));
  EXPECT_THROW(work.resize(work.bytes() + 1), Error);
  EXPECT_THROW(Reservation(state_, 1), Error);
}

TEST_F(BudgetTest, ABufferReservesWhatItNeedsAndNotItsWholeBlock) {
  Buffer buffer(state_, 16);
  std::memcpy(buffer.data(), "kept", 4);
  for (size_t size = 1000; size < (8 * kMegabyte) - 1000; size += 1000) {
    buffer.reserve(size, 4);
    ASSERT_EQ(budget_->used(State), buffer.capacity());
  }
  const size_t capacity = buffer.capacity();
  EXPECT_THROW(buffer.reserve(9 * kMegabyte, 4), Error);
  EXPECT_EQ(buffer.capacity(), capacity);
  EXPECT_EQ(std::string_view(buffer.data(), 4), "kept");

  buffer.shrink(100);
  buffer.expect(64 * kMegabyte, 4);
  EXPECT_EQ(budget_->used(State), 100U);
  EXPECT_EQ(std::string_view(buffer.data(), 4), "kept");
}

TEST_F(BudgetTest, AScopeCountsTheLargeBuffersOfEveryLane) {
  std::array<Buffer, 3> buffers;
  const Buffer outside(kMegabyte);
  const AccountScope scope(work_);
  const Buffer small(100);
  run_lanes(buffers.size(), [&](size_t lane) { buffers[lane] = Buffer(kMegabyte); });
  EXPECT_EQ(budget_->used(Work), 3 * kMegabyte);
  buffers[0].leave_budget();
  EXPECT_EQ(budget_->used(Work), 2 * kMegabyte);
}

TEST_F(BudgetTest, ACountedVectorGivesBackWhatItTook) {
  {
    Counted<uint64_t> numbers(kMegabyte / 2, state_);
    const Counted<uint64_t> moved = std::move(numbers);
    EXPECT_EQ(budget_->used(State), 4 * kMegabyte);
    EXPECT_THROW(Counted<uint64_t>(kMegabyte, state_), Error);
  }
  EXPECT_EQ(budget_->used(State), 0U);
}

TEST_F(BudgetTest, BatchesShrinkWithTheRoomThatIsLeft) {
  EXPECT_EQ(work_.batch_bytes(kMegabyte, 1), kMegabyte);
  const size_t shared = work_.batch_bytes(kMegabyte, 50);
  EXPECT_LT(50 * shared, work_.room());
  const Reservation taken(work_, Budget::kWorkAllowance);
  EXPECT_LT(work_.batch_bytes(kMegabyte, 50), shared);
}

}  // namespace
}  // namespace tenon
