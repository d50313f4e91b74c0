#include "connectors/kafka/topic_sample.h"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/formats/json/json_survey.h"
#include "connectors/formats/messages/json_parts.h"
#include "connectors/kafka/consumer.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kSampleBytes = size_t{32} << 20;
constexpr int kSampleWaitMilliseconds = 50;

/// Tells a Consumer that messages have no order but that of their timestamps.
class NoDecoder final : public MessageDecoder {
 public:
  std::vector<Change> decode(const Messages& /*messages*/) override { return {}; }
};

/// The row of a value, which may be in Connect's wrapper.
std::string_view row_text(std::string_view value, JsonParts& json) {
  try {
    const JsonMembers members =
        value.contains(R"("payload")") ? json.members(value) : JsonMembers();
    const bool is_wrapped =
        members.size() == 2 && has_member(members, "schema") && has_member(members, "payload");
    return is_wrapped ? value_of(members, "payload") : value;
  } catch (const BadMessage&) {
    return value;
  }
}

}  // namespace

std::vector<Survey::Found> survey_topic(const SourceSettings& settings, const Host& host) {
  const auto op = settings.format_options.find("op_column");
  const TextOptions options{.op_column = op != settings.format_options.end() ? op->second : ""};
  Survey survey(options);
  JsonSurveyor surveyor(survey);
  JsonParts json;
  NoDecoder decoder;
  // A history is merged by timestamps, so that every process takes the same sample.
  Consumer consumer(settings.endpoint, "", {.role = Role::History, .host = host}, decoder, {});
  size_t count = 0;
  size_t bytes = 0;
  const auto wants_more = [&] { return count < options.sample_size && bytes < kSampleBytes; };
  while (wants_more() && !consumer.partitions().history_is_read()) {
    if (host.wants_stop()) {
      throw Error(ErrorKind::Io, fmt::format("stopped while waiting for {}", consumer.subject()));
    }
    consumer.tend(nullptr, steady_now());
    Messages messages;
    consumer.fetch(messages, kSampleWaitMilliseconds);
    for (size_t i = 0; i < messages.size() && wants_more(); ++i) {
      if (const std::optional<std::string_view> value = messages[i].value) {
        surveyor.see(row_text(*value, json));
        ++count;
        bytes += value->size();
      }
    }
  }
  survey.end_file();
  return survey.found();
}

}  // namespace tenon::io::kafka
