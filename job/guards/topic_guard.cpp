#include "job/guards/topic_guard.h"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/kafka/kafka.h"

namespace tenon::job {
namespace {

void refuse_feedback(const JobSpec& spec, const driver::Query& query, Inputs& inputs) {
  const std::string topic = io::kafka::topic_url(spec.output);
  for (const size_t index : driver::relations_read(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    const io::Input* input = inputs.open(relation);
    if (input != nullptr && std::ranges::contains(input->files(), topic)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("--output is the topic that \"{}\" reads", relation.name));
    }
  }
}

}  // namespace

void guard_topics(const JobSpec& spec, const driver::Query& query, Inputs& inputs) {
  if (spec.output_is_url()) {
    refuse_feedback(spec, query, inputs);
  } else if (inputs.driving_is_shared(query)) {
    const std::string format = io::output_format({.path = spec.output, .format = spec.format});
    if (format == "parquet" || format == "arrow") {
      throw Error(ErrorKind::Usage,
                  fmt::format("a stream with a group cannot be written as {}, which is unreadable "
                              "until the job ends",
                              format),
                  {}, "write to a topic, or as csv, tsv or ndjson");
    }
  }
}

}  // namespace tenon::job
