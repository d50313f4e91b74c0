#include "common/thresholds.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/error.h"
#include "common/invariant.h"

namespace tenon {
namespace {

TEST(Thresholds, ANumberLowersAllAndANameOne) {
  const Thresholds thresholds = Thresholds::parse("7,notes=1,chunk_bytes=5");
  EXPECT_EQ(thresholds.frame_rows, 7U);
  EXPECT_EQ(thresholds.row_group_rows, 7U);
  EXPECT_EQ(thresholds.batch_bytes, 7U * 32);
  EXPECT_EQ(thresholds.notes, 1U);
  EXPECT_EQ(thresholds.chunk_bytes, 5U);
  EXPECT_TRUE(thresholds.audits);
  EXPECT_EQ(Thresholds::parse("notes=1").frame_rows, Thresholds().frame_rows);
}

TEST(Thresholds, NoneCanBeRaisedPastTheArraysThatItBounds) {
  EXPECT_EQ(Thresholds::parse("frame_rows=1025").frame_rows, 1024U);
}

TEST(Thresholds, WhatIsNoThresholdIsRefused) {
  for (const char* text : {"0", "-1", "frames=3", "notes", "notes=", "3x", "3,,4", "99999999999"}) {
    EXPECT_THROW(Thresholds::parse(text), Error) << text;
  }
}

TEST(Invariant, NamesItsClaimAndItsPlace) {
  try {
    invariant(false, "two and two are five");
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::Internal);
    EXPECT_THAT(error.message(), ::testing::HasSubstr("are five (thresholds_test.cpp:"));
  }
}

}  // namespace
}  // namespace tenon
