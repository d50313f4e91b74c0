#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/source.h"

namespace tenon::io::kafka {
namespace {

class TopicInput final : public Input {
 public:
  TopicInput(std::string relation, SourceSettings settings)
      : relation_(std::move(relation)), settings_(std::move(settings)) {}

  Schema infer_columns(bool /*whole*/) override {
    throw Error(
        ErrorKind::Usage,
        fmt::format("{} is a topic, whose columns are not inferred", printable(relation_)), {},
        fmt::format("declare them: CREATE STREAM {} (...) WITH (...)", printable(relation_)));
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    if (is_shared() && request.role != Role::Driving) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} cannot have a group, because the query stores its rows",
                              printable(relation_)),
                  {},
                  "each process needs all of a build side, and of both sides of a two-way join; "
                  "only the driving stream can be shared");
    }
    const std::string group = request.host.secure_output ? settings_.group : "";
    return make_source(
        settings_.endpoint, group, request,
        with_metadata(relation_, settings_.metadata, request, settings_.make_decoder));
  }

  bool is_live() const override { return true; }
  bool is_shared() const override { return !settings_.group.empty(); }
  std::vector<std::string> files() const override { return {settings_.endpoint.url()}; }
  std::string describe() override { return "a Kafka topic of " + settings_.format; }

 private:
  std::string relation_;
  SourceSettings settings_;
};

}  // namespace

std::unique_ptr<Input> open_topic(const std::string& relation, const Options& options) {
  return std::make_unique<TopicInput>(relation, parse_source_options(relation, options));
}

bool is_address(std::string_view option) {
  return option == "brokers" || option == "topic" || option == "group" || option == "report_as" ||
         std::ranges::contains(kMetadataOptions, option) || option.starts_with("kafka.");
}

std::string topic_url(std::string_view output) {
  return parse_sink_url(output).endpoint.url();
}

}  // namespace tenon::io::kafka
