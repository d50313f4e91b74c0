#include "connectors/vitals.h"

#include <gtest/gtest.h>

namespace tenon::io {
namespace {

class VitalsTest : public testing::Test {
 protected:
  VitalsTest() { vitals_.expect_answers(Vitals::Unit::Messages, at(0)); }

  Vitals::Clock::time_point at(int second) const { return start_ + std::chrono::seconds(second); }
  bool is_stalled_at(int second) const { return !vitals_.report(at(second)).stall.empty(); }

  Vitals vitals_;
  Vitals::Clock::time_point start_ = Vitals::Clock::now();
};

TEST_F(VitalsTest, SilenceDisconnectsAndThenStalls) {
  EXPECT_EQ(vitals_.report(at(0)).is_connected, false);
  vitals_.note_ends({{0, 5}}, at(10));
  EXPECT_EQ(vitals_.report(at(14)).is_connected, true);
  EXPECT_EQ(vitals_.report(at(15)).is_connected, false);
  EXPECT_FALSE(is_stalled_at(24));
  EXPECT_TRUE(is_stalled_at(25));
  vitals_.note_end();
  EXPECT_FALSE(is_stalled_at(25));
}

TEST_F(VitalsTest, OnlyTheTimeOfAskingCountsAgainstAReader) {
  vitals_.note_owed(at(0));
  for (int second = 100; second <= 115; ++second) {
    vitals_.note_ends({{0, 5}}, at(second));
    vitals_.note_owed(at(second));
    EXPECT_EQ(is_stalled_at(second), second == 115);
  }
  vitals_.note_served();
  EXPECT_FALSE(is_stalled_at(115));
}

TEST_F(VitalsTest, TheAgeIsThatOfTheLastEndsThatWereReached) {
  vitals_.note_ends({{0, 5}, {1, 9}}, at(1));
  vitals_.note_ends({{0, 8}, {1, 9}}, at(2));
  EXPECT_FALSE(vitals_.note_places({{0, 5}}));
  EXPECT_TRUE(vitals_.note_places({{0, 5}}));
  EXPECT_EQ(vitals_.report(at(4)).lag, (Vitals::Offsets{{0, 3}}));
  EXPECT_EQ(vitals_.report(at(4)).age, 3);
  vitals_.note_places({{0, 20}});
  EXPECT_EQ(vitals_.report(at(4)).lag, (Vitals::Offsets{{0, 0}}));
  EXPECT_EQ(vitals_.report(at(4)).age, 2);
}

}  // namespace
}  // namespace tenon::io
