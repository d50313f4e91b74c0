#include "runtime/scheduler/scheduler.h"

#include <array>
#include <deque>
#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "driver/query.h"
#include "runtime/scheduler/queue_source.h"

// The scheduler belongs to the runtime, but an engine to run it on comes only from the driver.
namespace tenon::runtime {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using enum EventKind;

constexpr size_t kOrders = 0;
constexpr size_t kRates = 1;

constexpr const char* kStreams = R"(
  CREATE STREAM o (v BIGINT, k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND);
  CREATE STREAM r (v BIGINT, k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND);
  SELECT r.v FROM o )";
constexpr const char* kLatest = "LATEST JOIN r USING (k)";
constexpr const char* kAsof = "ASOF JOIN r ON o.k = r.k AND o.ts >= r.ts";

class NumberedOrigin final : public Origin {
 public:
  Place place_of(size_t /*row*/) const override { return {}; }
  std::string position_before(size_t row) const override { return "row " + std::to_string(row); }
};

/// Rows of one key, whose value is their time.
Event rows(const std::vector<int64_t>& times) {
  ColumnBuilder values(Storage::Int64);
  ColumnBuilder keys(Storage::Int64);
  for (const int64_t time : times) {
    values.append(time);
    keys.append(int64_t{7});
  }
  const Column value = values.finish();
  return {.kind = Rows,
          .batch = {.rows = times.size(), .columns = {value, keys.finish(), value}},
          .origin = std::make_shared<NumberedOrigin>()};
}

struct TestSource final : Source {
  std::optional<Event> poll() override { return queue.poll(); }
  int wake_descriptor() const override { return descriptor; }
  std::optional<std::string> position() const override { return "after the event"; }
  std::optional<double> progress() const override { return 0.25; }

  QueueSource queue;
  int descriptor = -1;
};

/// Plays the clock and the listener too. A sleep runs the next of `wakes`, or else passes its time.
class SchedulerTest : public ::testing::Test, public Clock, public Listener {
 protected:
  void start(const std::string& join) {
    session_ = std::make_unique<driver::Session>(driver::Query(kStreams + join),
                                                 [](size_t, const auto&) { return nullptr; });
    sources_[kOrders].descriptor = 100;
    sources_[kRates].descriptor = 101;
    const std::array<Source*, 2> sources = {&sources_[kOrders], &sources_[kRates]};
    scheduler_.emplace(session_->engine(), sources, *this, *this);
  }

  void push(size_t port, Event event) { sources_[port].queue.push(std::move(event)); }
  void push(size_t port, EventKind signal) { push(port, {.kind = signal}); }

  int64_t now() override { return now_; }
  void sleep(std::span<const int> descriptors, std::optional<int64_t> until) override {
    watched_.assign(descriptors.begin(), descriptors.end());
    if (!wakes_.empty()) {
      wakes_.front()();
      wakes_.pop_front();
    } else if (until && *until <= stop_time_) {
      now_ = *until;
    } else {
      stopped_ = true;
    }
  }

  void on_output(const Batch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      output_.push_back(batch.columns[0].at<int64_t>(row));
    }
  }
  void on_pause() override { flushed_ = output_; }
  void on_wait(const std::string& reason, int64_t waited) override {
    reason_ = reason;
    waits_.push_back(waited / kSecond);
  }
  void on_applied(size_t port, const Event& event, size_t begin, size_t end) override {
    if (event.kind == Rows) {
      applied_ += std::string(end - begin, port == kOrders ? 'o' : 'r');
    }
  }
  void on_clock(int64_t now, bool /*due*/) override { engine_time_ = now; }
  bool wants_stop() override { return stopped_; }

  std::array<TestSource, 2> sources_;
  std::unique_ptr<driver::Session> session_;
  std::optional<Scheduler> scheduler_;

  int64_t now_ = 0;
  int64_t stop_time_ = 0;
  std::deque<std::function<void()>> wakes_;
  bool stopped_ = false;

  std::vector<int> watched_;
  std::vector<int64_t> output_;
  std::vector<int64_t> flushed_;
  std::vector<int64_t> waits_;
  std::string reason_;
  std::string applied_;
  int64_t engine_time_ = -1;
};

TEST_F(SchedulerTest, AClosedGateLeavesDrivingRowsUpstreamAndUnwatched) {
  start(kLatest);
  push(kOrders, Heartbeat);
  push(kOrders, rows({1}));
  push(kOrders, End);
  push(kRates, HistoryStart);
  wakes_.emplace_back([&] {
    EXPECT_EQ(sources_[kOrders].queue.size(), 2);
    EXPECT_THAT(watched_, ElementsAre(101));
    push(kRates, rows({10}));
    push(kRates, HistoryEnd);
  });
  EXPECT_TRUE(scheduler_->run());
  EXPECT_THAT(output_, ElementsAre(10));
}

TEST_F(SchedulerTest, LiveBuildEventsGoFirstButDoNotStarveDrivingRows) {
  start(kLatest);
  for (size_t i = 0; i < Scheduler::kBuildBurst + 2; ++i) {
    push(kRates, rows({1}));
  }
  push(kOrders, rows({1}));
  push(kOrders, rows({1}));
  scheduler_->settle();
  EXPECT_EQ(applied_, std::string(Scheduler::kBuildBurst, 'r') + "orro");
}

TEST_F(SchedulerTest, AHistoryIsReadWholeEvenIfTheLoadEndsEarlier) {
  start(
      "JOIN LATERAL SNAPSHOT(input => TABLE r, on_time => DESCRIPTOR(ts), "
      "load_completed_time => TIMESTAMP '1970-01-01') AS r USING (k)");
  push(kRates, HistoryStart);
  for (int64_t time = 1; time <= 100; ++time) {
    push(kRates, rows({time}));
  }
  push(kOrders, rows({1}));
  scheduler_->settle();
  EXPECT_EQ(applied_, std::string(100, 'r') + "o");
}

TEST_F(SchedulerTest, RowsThatWaitForAWatermarkHoldTheirSourceAndItsPosition) {
  start(kAsof);
  push(kRates, rows({1, 4}));
  push(kOrders, rows({2, 3, 6, 9}));
  push(kOrders, rows({9}));
  scheduler_->settle();
  EXPECT_THAT(flushed_, ElementsAre(1, 1));
  EXPECT_EQ(sources_[kOrders].queue.size(), 1);
  EXPECT_EQ(scheduler_->position(kOrders), "row 2");

  push(kRates, rows({5, 7}));
  scheduler_->settle();
  EXPECT_EQ(scheduler_->position(kOrders), "row 3");

  push(kRates, End);
  scheduler_->settle();
  EXPECT_THAT(output_, ElementsAre(1, 1, 5, 7, 7));
  EXPECT_EQ(applied_, "rroorrooo");
  EXPECT_EQ(scheduler_->position(kOrders), "after the event");
}

TEST_F(SchedulerTest, TheTwoWaySideWithTheLowerWatermarkIsReadFirst) {
  start("JOIN r ON o.k = r.k AND date_diff_within(1s, o.ts, r.ts)");
  for (const int64_t time : {10, 20, 30, 40, 90}) {
    push(kOrders, rows({time}));
  }
  for (const int64_t time : {35, 50, 60}) {
    push(kRates, rows({time}));
  }
  scheduler_->settle();
  EXPECT_EQ(applied_, "oroooror");

  push(kOrders, End);
  scheduler_->settle();
  EXPECT_FALSE(scheduler_->finished());
  push(kRates, End);
  scheduler_->settle();
  EXPECT_TRUE(scheduler_->finished());
}

TEST_F(SchedulerTest, OutputIsFlushedBeforeASleep) {
  start(kLatest);
  push(kRates, rows({10}));
  push(kOrders, rows({1}));
  wakes_.emplace_back([&] { EXPECT_THAT(flushed_, ElementsAre(10)); });
  EXPECT_FALSE(scheduler_->run());
  EXPECT_THAT(wakes_, IsEmpty());
  EXPECT_THAT(watched_, ElementsAre(100, 101));
}

TEST_F(SchedulerTest, ASleepEndsAtTheEnginesDeadline) {
  start(
      "JOIN LATERAL SNAPSHOT(input => TABLE r, "
      "load_completed_idle_timeout => INTERVAL '2' SECOND) AS r USING (k)");
  push(kRates, rows({10}));
  push(kOrders, Heartbeat);
  push(kOrders, rows({1}));
  push(kOrders, End);
  stop_time_ = 60 * kSecond;
  EXPECT_TRUE(scheduler_->run());
  EXPECT_THAT(output_, ElementsAre(10));
  EXPECT_EQ(now_, 2 * kSecond);
}

TEST_F(SchedulerTest, ALongWaitIsToldOfLessAndLessOften) {
  start(kLatest);
  push(kOrders, HistoryStart);
  push(kRates, HistoryStart);
  stop_time_ = 200 * kSecond;
  EXPECT_FALSE(scheduler_->run());
  EXPECT_THAT(waits_, ElementsAre(5, 15, 35, 75, 135, 195));
  EXPECT_THAT(reason_, HasSubstr("25%"));
}

TEST_F(SchedulerTest, AnIdleStreamIsNoWait) {
  start(kLatest);
  push(kOrders, Heartbeat);
  push(kRates, Heartbeat);
  sources_[kRates].descriptor = -1;
  stop_time_ = 6 * kSecond;
  EXPECT_FALSE(scheduler_->run());
  EXPECT_EQ(now_, stop_time_) << "a source without a descriptor is asked again and again";
  EXPECT_THAT(watched_, Not(Contains(-1)));
  EXPECT_THAT(waits_, IsEmpty());
}

TEST_F(SchedulerTest, LimitEndsTheRunWithoutReadingOn) {
  start(std::string(kLatest) + " LIMIT 1");
  push(kRates, rows({10}));
  push(kOrders, Heartbeat);
  push(kOrders, rows({1, 2}));
  push(kOrders, rows({3}));
  EXPECT_TRUE(scheduler_->run());
  EXPECT_THAT(output_, ElementsAre(10));
  EXPECT_EQ(sources_[kOrders].queue.size(), 1);
}

TEST_F(SchedulerTest, TheEngineSeesWholeMilliseconds) {
  start(kLatest);
  now_ = 2999;
  scheduler_->settle();
  EXPECT_EQ(engine_time_, 2000);
}

TEST(SystemClockTest, ASleepEndsAtItsTimeOrWhenADescriptorIsReadable) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  SystemClock clock;
  clock.sleep(std::span(ends).first(1), 1500);
  EXPECT_GE(clock.now(), 1500);

  ASSERT_EQ(write(ends[1], "x", 1), 1);
  clock.sleep(std::span(ends).first(1), 30 * kSecond);
  SystemClock(ends[0]).sleep({}, 30 * kSecond);
  EXPECT_LT(clock.now(), 30 * kSecond);
  close(ends[0]);
  close(ends[1]);
}

}  // namespace
}  // namespace tenon::runtime
