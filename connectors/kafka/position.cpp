#include "connectors/kafka/position.h"

#include <sstream>

#include <fmt/format.h>

namespace tenon::io::kafka {
namespace {

constexpr std::string_view kHeading = "kafka-2";
/// It ends before the time.
constexpr std::string_view kFirstHeading = "kafka-1";

}  // namespace

std::string Position::encode() const {
  std::string text = fmt::format("{} {} {} {}\n", kHeading, topic, topic_id, marks.size());
  for (const auto& [partition, mark] : marks) {
    text += fmt::format("{} {} {:d} {}\n", partition, mark.next, mark.time.has_value(),
                        mark.time.value_or(0));
  }
  return text + fmt::format("{}\n", complete_at);
}

std::optional<Position> Position::decode(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  Position position;
  std::string heading;
  size_t count = 0;
  if (!(in >> heading >> position.topic >> position.topic_id >> count) ||
      (heading != kHeading && heading != kFirstHeading)) {
    return std::nullopt;
  }
  for (; count > 0; --count) {
    int32_t partition = 0;
    int64_t next = 0;
    bool has_time = false;
    int64_t time = 0;
    if (!(in >> partition >> next >> has_time >> time)) {
      return std::nullopt;
    }
    position.marks[partition] = {next, has_time ? std::optional(time) : std::nullopt};
  }
  if (heading == kHeading && !(in >> position.complete_at)) {
    return std::nullopt;
  }
  return position;
}

}  // namespace tenon::io::kafka
