#include <cstdlib>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/error.h"
#include "connectors/kafka/partitions.h"
#include "connectors/kafka/settings.h"

namespace tenon::io::kafka {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

/// Partitions from 0 on, each with its first offset and its end.
Partitions opened(std::initializer_list<std::pair<int64_t, int64_t>> ranges) {
  Partitions partitions;
  for (const auto& [first, end] : ranges) {
    partitions.add(static_cast<int32_t>(partitions.size()), {.next = first}, end, 0);
  }
  return partitions;
}

TEST(HistoryEnd, EmptyAndWhollyDeletedPartitionsHaveNone) {
  EXPECT_TRUE(opened({{0, 0}, {7, 7}}).history_is_read());
  EXPECT_EQ(opened({{0, 0}}).progress(), 1);
}

TEST(HistoryEnd, WaitsForEveryPartition) {
  Partitions partitions = opened({{0, 2}, {0, 0}, {10, 12}});
  partitions.saw_message(0, 1, 0);
  partitions.saw_message(0, 900, 0);
  partitions.saw_message(2, 10, 0);
  EXPECT_FALSE(partitions.history_is_read());
  EXPECT_EQ(partitions.progress(), 0.75);
  partitions.saw_message(2, 11, 0);
  EXPECT_TRUE(partitions.history_is_read());
}

TEST(HistoryEnd, ATailWithoutMessagesEndsAtTheEndOfThePartition) {
  Partitions partitions = opened({{0, 5}});
  partitions.saw_message(0, 2, 0);
  EXPECT_FALSE(partitions.history_is_read());
  partitions.saw_end(0, 5);
  EXPECT_TRUE(partitions.history_is_read());
  EXPECT_EQ(partitions.marks().at(0).next, 5);
}

TEST(HistoryEnd, OrAtALiveMessageIfWritersNeverPause) {
  Partitions partitions = opened({{0, 5}});
  partitions.saw_message(0, 6, 0);
  EXPECT_TRUE(partitions.history_is_read());
}

TEST(HistoryEnd, AnOpenTransactionIsAwaitedAndNamed) {
  Partitions partitions = opened({{0, 1}, {0, 6}});
  partitions.saw_end(0, 1);
  partitions.saw_message(1, 2, 0);
  partitions.saw_end(1, 3);
  EXPECT_FALSE(partitions.history_is_read());
  EXPECT_THAT(partitions.open_transactions(), ElementsAre(Pair(1, 3)));
  partitions.saw_message(1, 3, 0);
  EXPECT_THAT(partitions.open_transactions(), IsEmpty());
  partitions.saw_end(1, 7);
  EXPECT_TRUE(partitions.history_is_read());
}

TEST(TopicTime, IsTheLeastOfPartitionsThatMayStillHaveRows) {
  Partitions partitions = opened({{0, 1}, {0, 1}, {0, 0}});
  partitions.saw_message(0, 0, 0);
  partitions.saw_time(0, 0, 50);
  EXPECT_EQ(partitions.least_time(0, {}), std::nullopt);
  partitions.saw_message(1, 0, 0);
  partitions.saw_time(1, 0, 20);
  partitions.saw_time(1, 0, 10);
  EXPECT_EQ(partitions.least_time(0, {}), std::nullopt);
  partitions.saw_end(2, 0);
  EXPECT_EQ(partitions.least_time(0, {}), 20);
}

TEST(TopicTime, PassesOverASilentPartitionOnlyAtItsEndAndWithATimeout) {
  Partitions partitions = opened({{0, 1}, {0, 1}});
  partitions.saw_message(0, 0, 0);
  partitions.saw_time(0, 0, 20);
  partitions.saw_message(1, 0, 90);
  partitions.saw_time(1, 0, 50);
  EXPECT_EQ(partitions.least_time(100, 30), 20);
  partitions.saw_end(0, 1);
  partitions.saw_end(1, 1);
  EXPECT_EQ(partitions.least_time(100, {}), 20);
  EXPECT_EQ(partitions.least_time(29, 30), 20);
  EXPECT_EQ(partitions.least_time(100, 30), 50);
  EXPECT_EQ(partitions.least_time(1000, 30), 50);
}

TEST(TopicPosition, SurvivesEncodingAndLeavesOutUnknownOffsets) {
  Partitions partitions = opened({{3, 9}, {Partitions::kUnknownOffset, 0}, {0, 0}});
  partitions.saw_time(0, 0, -5);
  const Position position{"db.users", "0a", partitions.marks(), 7};
  EXPECT_EQ(position.marks.size(), 2);
  const std::string bytes = position.encode();
  EXPECT_EQ(Position::decode(bytes), position);
  EXPECT_EQ(Position::decode(bytes.substr(0, bytes.size() - 3)), std::nullopt);
  EXPECT_EQ(Position::decode("the position of a file"), std::nullopt);
}

TEST(TopicPosition, OfTheFirstReleaseIsOfUnknownAge) {
  const Position expected{"t", "0a", {{0, {.next = 3, .time = -5}}}, 0};
  EXPECT_EQ(Position::decode("kafka-1 t 0a 1\n0 3 1 -5\n"), expected);
}

TEST(TopicEnds, AreReachedOnlyInEveryPartition) {
  Partitions partitions = opened({{4, 4}, {0, 0}});
  EXPECT_TRUE(partitions.has_reached(std::vector<int64_t>{4, 0, 0}));
  EXPECT_FALSE(partitions.has_reached(std::vector<int64_t>{4, 0, 1}));
  EXPECT_FALSE(partitions.has_reached(std::vector<int64_t>{4, 1}));
  partitions.saw_message(1, 0, 0);
  EXPECT_TRUE(partitions.has_reached(std::vector<int64_t>{4, 1}));
}

TEST(TopicEnds, APartitionHasStalledIfItStaysBehindAndDoesNotMove) {
  Partitions partitions = opened({{4, 4}, {0, 0}});
  partitions.note_ends(std::vector<int64_t>{4, 9});
  for (int64_t offset = 0; offset < 3; ++offset) {
    partitions.saw_message(1, offset, 0);
    EXPECT_EQ(partitions.find_stalled(2), std::nullopt);
    EXPECT_EQ(partitions.find_stalled(2), std::nullopt);
  }
  EXPECT_EQ(partitions.find_stalled(2), 1);
}

std::string refusal_of(std::string_view url) {
  try {
    parse_sink_url(url);
  } catch (const Error& error) {
    return error.render();
  }
  return "";
}

TEST(KafkaOptions, AUrlGivesBrokersKeyAndProperties) {
  setenv("TENON_TEST_USER", "reader", 1);
  const SinkSettings settings = parse_sink_url(
      "kafka://a:1,b:2/out.json?key=id&kafka.sasl.username=${TENON_TEST_USER}"
      "&kafka.sasl.password=p%26/@=");
  EXPECT_EQ(settings.endpoint.url(), "kafka://a:1,b:2/out.json");
  EXPECT_EQ(settings.key_column, "id");
  EXPECT_THAT(settings.endpoint.properties,
              ElementsAre(Pair("sasl.password", "p&/@="), Pair("sasl.username", "reader")));
  EXPECT_EQ(settings.endpoint.without_secrets("reader gave p&/@= twice: p&/@="),
            "*** gave *** twice: ***");
}

TEST(KafkaOptions, ABadUrlIsRefusedWithoutBeingShown) {
  for (const char* url :
       {"kafka://me:hunter2@b/t", "kafka://b?kafka.sasl.password=hunter2", "kafka:///hunter2",
        "kafka://b/t?kafka.sasl.password=x&hunter2", "kafka://b/t?kafka.sasl.password=hunter2%2",
        "kafka://b/t?password=hunter2", "kafka://b/t&kafka.sasl.password=hunter2",
        "kafka://b/t?kafka.sasl.password=${hunter2", "s3://hunter2/t"}) {
    EXPECT_THAT(refusal_of(url), HasSubstr("error[usage]")) << url;
    EXPECT_THAT(refusal_of(url), Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace tenon::io::kafka
