#include "job/guards/topic_guard.h"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/kafka/kafka.h"
#include "connectors/kafka/topic_log.h"

namespace tenon::job {
namespace {

void refuse_feedback(std::string_view option, const std::string& topic, const driver::Query& query,
                     Inputs& inputs) {
  for (const size_t index : driver::relations_read(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    const io::Input* input = inputs.open(relation);
    if (input != nullptr && std::ranges::contains(input->files(), topic)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} is the topic that \"{}\" reads", option, relation.name));
    }
  }
}

void guard_log_topics(const JobSpec& spec, const driver::Query& query, Inputs& inputs) {
  for (const auto& [option, url] :
       {std::pair{"--rejects", spec.rejects}, {"--misses", spec.misses}}) {
    if (!io::looks_like_url(url)) {
      continue;
    }
    const std::string topic = io::kafka::log_url(url, option, spec.output);
    refuse_feedback(option, topic, query, inputs);
    if (spec.output_is_url() && topic == io::kafka::topic_url(spec.output)) {
      throw Error(ErrorKind::Usage, fmt::format("--output and {} are the same topic", option));
    }
  }
}

void guard_exactly_once(const JobSpec& spec, const driver::Query& query, Inputs& inputs) {
  if (spec.checkpoint.empty()) {
    throw Error(ErrorKind::Usage, "guarantee=exactly-once needs --checkpoint", {},
                "rows are committed with the checkpoint that covers them");
  }
  for (const size_t index : driver::relations_read(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    if (inputs.is_piped(relation)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("guarantee=exactly-once cannot be kept, as \"{}\" comes from a pipe, "
                              "which cannot be read again",
                              relation.name));
    }
  }
}

}  // namespace

void guard_topics(const JobSpec& spec, const driver::Query& query, Inputs& inputs) {
  guard_log_topics(spec, query, inputs);
  if (io::kafka::is_exactly_once(spec.output)) {
    guard_exactly_once(spec, query, inputs);
  }
  if (spec.output_is_url()) {
    refuse_feedback("--output", io::kafka::topic_url(spec.output), query, inputs);
  } else if (inputs.driving_is_shared(query)) {
    const std::string format = io::output_format({.path = spec.output, .format = spec.format});
    if (format == "parquet" || format == "arrow" || format == "avro") {
      throw Error(ErrorKind::Usage,
                  fmt::format("a stream with a group cannot be written as {}, which a later run "
                              "cannot continue",
                              format),
                  {}, "write to a topic, or as csv, tsv or ndjson");
    }
  }
}

}  // namespace tenon::job
