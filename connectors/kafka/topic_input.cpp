#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/formats/avro/registry.h"
#include "connectors/formats/avro/wire.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/source.h"
#include "connectors/kafka/topic_sample.h"

namespace tenon::io::kafka {
namespace {

class TopicInput final : public Input {
 public:
  TopicInput(std::string relation, SourceSettings settings, const Opening& opening)
      : relation_(std::move(relation)),
        settings_(std::move(settings)),
        host_{.warn = opening.warn, .wants_stop = opening.wants_stop},
        is_resumed_(opening.is_resumed) {}

  Schema infer_columns(bool /*whole*/) override {
    if (!shape_) {
      shape_ = settings_.format == "json" ? sample() : ask_registry();
    }
    return with_metadata_columns(relation_, settings_.metadata, shape_->columns);
  }

  std::vector<std::string> infer_primary_key() override {
    return shape_ ? shape_->primary_key : std::vector<std::string>();
  }

  bool is_guessed(std::string_view /*column*/) const override { return found_.has_value(); }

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
    const auto make_decoder = [this](const ReadRequest& values) {
      std::unique_ptr<MessageDecoder> decoder = settings_.make_decoder(values);
      if (found_) {
        decoder->assume(*found_);
      }
      return decoder;
    };
    return make_source(settings_.endpoint, group, request,
                       with_metadata(relation_, settings_.metadata, request, make_decoder));
  }

  bool is_live() const override { return true; }
  bool is_shared() const override { return !settings_.group.empty(); }
  std::vector<std::string> files() const override { return {settings_.endpoint.url()}; }
  std::string describe() override { return "a Kafka topic of " + settings_.format; }

 private:
  [[noreturn]] void fail_to_infer(ErrorKind kind, std::string_view reason) const {
    throw Error(
        kind, fmt::format("the columns of {} cannot be inferred: {}", printable(relation_), reason),
        {}, fmt::format("declare them: CREATE STREAM {} (...) WITH (...)", printable(relation_)));
  }

  TopicShape sample() {
    found_ = survey_topic(settings_, host_);
    // A checkpoint has the columns, even if their messages have been deleted.
    if (found_->empty() && !is_resumed_) {
      fail_to_infer(ErrorKind::Input, "its topic holds no JSON object with a key");
    }
    TopicShape shape;
    for (const Survey::Found& column : *found_) {
      shape.columns.push_back(column.field);
      if (!column.doubt.empty()) {
        host_.warn(fmt::format("{}: {}", printable(relation_), column.doubt));
      }
    }
    return shape;
  }

  TopicShape ask_registry() const {
    const auto describe = format_named(settings_.format)->messages.describe;
    if (describe == nullptr) {
      fail_to_infer(ErrorKind::Usage, "it is a topic of " + settings_.format);
    }
    Options options = settings_.format_options;
    avro::Registry registry(avro::take_registry_settings(relation_, options), host_);
    try {
      return describe(registry);
    } catch (const avro::Damage& damage) {
      fail_to_infer(ErrorKind::Input, damage.what());
    }
  }

  std::string relation_;
  SourceSettings settings_;
  Host host_;
  bool is_resumed_;
  std::optional<TopicShape> shape_;
  /// If the columns came from a sample.
  std::optional<std::vector<Survey::Found>> found_;
};

}  // namespace

std::unique_ptr<Input> open_topic(const std::string& relation, const Options& options,
                                  const Opening& opening) {
  if (!opening.types.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} is a topic, which takes no option {}", printable(relation),
                            opening.types.begin()->first),
                {}, "declare its columns with CREATE STREAM");
  }
  return std::make_unique<TopicInput>(relation, parse_source_options(relation, options), opening);
}

bool is_address(std::string_view option) {
  return option == "brokers" || option == "topic" || option == "group" || option == "report_as" ||
         std::ranges::contains(kMetadataOptions, option) || option.starts_with("kafka.") ||
         avro::is_registry_option(option);
}

std::string topic_url(std::string_view output) {
  return parse_sink_url(output).endpoint.url();
}

}  // namespace tenon::io::kafka
