#include "connectors/kafka/topic_facts.h"

#include <chrono>
#include <span>
#include <thread>

#include <fmt/format.h>

namespace tenon::io::kafka {
namespace {

constexpr int kRequestMilliseconds = 10'000;
constexpr int kLookMilliseconds = 50;
/// A broker that has just started may not know its topics yet.
constexpr int kAbsencesUntilBelieved = 10;
constexpr auto kRetryPause = std::chrono::milliseconds(200);

using AdminOptions =
    std::unique_ptr<rd_kafka_AdminOptions_t, Destroy<rd_kafka_AdminOptions_destroy>>;

AdminOptions options_for(const Client& client, rd_kafka_admin_op_t operation) {
  AdminOptions options(rd_kafka_AdminOptions_new(client.handle(), operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kRequestMilliseconds, nullptr, 0);
  return options;
}

/// Sends a request until `read` makes something of its answer.
auto insist(Client& client, const auto& ask, const auto& read) {
  const OwnedQueue answers(rd_kafka_queue_new(client.handle()));
  while (true) {
    ask(answers.get());
    OwnedEvent answer;
    while (!answer) {
      answer.reset(rd_kafka_queue_poll(answers.get(), kLookMilliseconds));
      client.report_waiting();
      if (client.host().wants_stop()) {
        throw Error(ErrorKind::Io, fmt::format("stopped while waiting for {}", client.subject()));
      }
    }
    if (auto result = read(answer.get())) {
      return std::move(*result);
    }
    std::this_thread::sleep_for(kRetryPause);
  }
}

/// Reports a failure of the request as a whole.
bool has_failed(Client& client, rd_kafka_event_t* answer) {
  const rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    client.report(code, rd_kafka_event_error_string(answer));
    client.recall_brokers();
  }
  return code != RD_KAFKA_RESP_ERR_NO_ERROR;
}

void ask_for_settings(const Client& client, rd_kafka_queue_t* queue) {
  const std::unique_ptr<rd_kafka_ConfigResource_t, Destroy<rd_kafka_ConfigResource_destroy>> topic(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, client.endpoint().topic.c_str()));
  rd_kafka_ConfigResource_t* resource = topic.get();
  rd_kafka_DescribeConfigs(client.handle(), &resource, 1,
                           options_for(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS).get(), queue);
}

/// Empty if they are refused.
std::optional<Properties> read_settings(Client& client, rd_kafka_event_t* answer) {
  if (rd_kafka_event_error(answer) == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE) {
    return Properties();
  }
  if (has_failed(client, answer)) {
    return std::nullopt;
  }
  Properties settings;
  size_t count = 0;
  const auto** topics = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(answer), &count);
  const auto** entries = count == 1 ? rd_kafka_ConfigResource_configs(topics[0], &count) : nullptr;
  for (const auto* entry : std::span(entries, entries != nullptr ? count : 0)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry)) {
      settings.emplace(rd_kafka_ConfigEntry_name(entry), value);
    }
  }
  return settings;
}

/// `spec` is a time, or one of librdkafka's names for an edge.
void ask_for_spec(const Client& client, size_t partitions, int64_t spec, bool is_stable,
                  rd_kafka_queue_t* queue) {
  const OwnedList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions)));
  for (size_t partition = 0; partition < partitions; ++partition) {
    rd_kafka_topic_partition_list_add(list.get(), client.endpoint().topic.c_str(),
                                      static_cast<int32_t>(partition))
        ->offset = spec;
  }
  // The consumer's own calls would stop at an open transaction, and miss what lies after it.
  const AdminOptions options = options_for(client, RD_KAFKA_ADMIN_OP_LISTOFFSETS);
  rd_kafka_error_destroy(rd_kafka_AdminOptions_set_isolation_level(
      options.get(), is_stable ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                               : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
  rd_kafka_ListOffsets(client.handle(), list.get(), options.get(), queue);
}

/// `otherwise` is empty, or has an offset for each partition that names none.
std::optional<std::vector<int64_t>> read_offsets_or(std::span<const int64_t> otherwise,
                                                    Client& client, size_t partitions,
                                                    rd_kafka_event_t* answer) {
  if (has_failed(client, answer)) {
    return std::nullopt;
  }
  size_t count = 0;
  const auto** infos =
      rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(answer), &count);
  std::vector<int64_t> offsets(partitions);
  for (const auto* info : std::span(infos, count)) {
    const auto* entry = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    if (entry->err != RD_KAFKA_RESP_ERR_NO_ERROR || (entry->offset < 0 && otherwise.empty())) {
      const char* why =
          entry->err != RD_KAFKA_RESP_ERR_NO_ERROR ? rd_kafka_err2str(entry->err) : "no answer";
      client.report(entry->err,
                    fmt::format("partition {} gave no offset ({})", entry->partition, why));
      return std::nullopt;
    }
    offsets.at(entry->partition) = entry->offset < 0 ? otherwise[entry->partition] : entry->offset;
  }
  return count == partitions ? std::optional(std::move(offsets)) : std::nullopt;
}

void ask_for_group_offset(const Client& client, const std::string& group, bool is_final,
                          rd_kafka_queue_t* queue) {
  const OwnedList list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(list.get(), client.endpoint().topic.c_str(), 0);
  const std::unique_ptr<rd_kafka_ListConsumerGroupOffsets_t,
                        Destroy<rd_kafka_ListConsumerGroupOffsets_destroy>>
      owned(rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), list.get()));
  const AdminOptions options = options_for(client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS);
  rd_kafka_error_destroy(
      rd_kafka_AdminOptions_set_require_stable_offsets(options.get(), is_final ? 1 : 0));
  rd_kafka_ListConsumerGroupOffsets_t* request = owned.get();
  rd_kafka_ListConsumerGroupOffsets(client.handle(), &request, 1, options.get(), queue);
}

/// Its offset is negative if the group has none.
std::optional<GroupOffset> read_group_offset(Client& client, const std::string& group,
                                             rd_kafka_event_t* answer) {
  rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
  const rd_kafka_topic_partition_t* entry = nullptr;
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    size_t count = 0;
    const rd_kafka_group_result_t* result = *rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(answer), &count);
    const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(result);
    entry = list != nullptr && list->cnt == 1 ? list->elems : nullptr;
    code = rd_kafka_error_code(rd_kafka_group_result_error(result));
    code = code == RD_KAFKA_RESP_ERR_NO_ERROR && entry != nullptr ? entry->err : code;
  }
  if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
    throw Error(ErrorKind::Io,
                fmt::format("{}: access is denied: {}", client.subject(), rd_kafka_err2str(code)),
                {}, fmt::format("it takes the right Read on the group \"{}\"", group));
  }
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR || entry == nullptr) {
    if (code != RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT) {
      client.report(code, fmt::format("its group gave no offset ({})", rd_kafka_err2str(code)));
      client.recall_brokers();
    }
    return std::nullopt;
  }
  const auto* note = static_cast<const char*>(entry->metadata);
  return GroupOffset{entry->offset, note != nullptr ? std::string(note, entry->metadata_size) : ""};
}

}  // namespace

void ask_for_offsets(const Client& client, size_t partitions, Edge edge, rd_kafka_queue_t* queue) {
  ask_for_spec(client, partitions,
               edge == Edge::Start ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST,
               edge == Edge::Stable, queue);
}

std::optional<std::vector<int64_t>> read_offsets(Client& client, size_t partitions,
                                                 rd_kafka_event_t* answer) {
  return read_offsets_or({}, client, partitions, answer);
}

std::vector<int64_t> offsets_at_time(Client& client, size_t partitions, int64_t milliseconds) {
  // The ends come first, so that a message which arrives between the two questions is not skipped.
  const std::vector<int64_t> ends = list_offsets(client, partitions, Edge::Stable);
  return insist(
      client,
      [&](rd_kafka_queue_t* queue) { ask_for_spec(client, partitions, milliseconds, true, queue); },
      [&](rd_kafka_event_t* answer) { return read_offsets_or(ends, client, partitions, answer); });
}

std::optional<GroupOffset> group_offset(Client& client, const std::string& group, bool is_final) {
  const GroupOffset found = insist(
      client,
      [&](rd_kafka_queue_t* queue) { ask_for_group_offset(client, group, is_final, queue); },
      [&](rd_kafka_event_t* answer) { return read_group_offset(client, group, answer); });
  return found.offset < 0 ? std::nullopt : std::optional(found);
}

bool are_different_topics(const std::string& id, const std::string& other) {
  const auto is_known = [](const std::string& text) {
    return text.find_first_not_of('0') != std::string::npos;
  };
  return is_known(id) && is_known(other) && id != other;
}

void ask_for_description(const Client& client, rd_kafka_queue_t* queue) {
  const char* name = client.endpoint().topic.c_str();
  const std::unique_ptr<rd_kafka_TopicCollection_t, Destroy<rd_kafka_TopicCollection_destroy>>
      topics(rd_kafka_TopicCollection_of_topic_names(&name, 1));
  rd_kafka_DescribeTopics(client.handle(), topics.get(),
                          options_for(client, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS).get(), queue);
}

Description read_description(Client& client, rd_kafka_event_t* answer) {
  if (has_failed(client, answer)) {
    return {};
  }
  size_t count = 0;
  const auto** topics =
      rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(answer), &count);
  if (count != 1) {
    return {};
  }
  if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(topics[0]);
      rd_kafka_error_code(error) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      return {.is_absent = true};
    }
    client.report(rd_kafka_error_code(error), rd_kafka_error_string(error));
    return {};
  }
  const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(topics[0]);
  TopicFacts facts{
      .id = fmt::format("{:016x}{:016x}",
                        static_cast<uint64_t>(rd_kafka_Uuid_most_significant_bits(id)),
                        static_cast<uint64_t>(rd_kafka_Uuid_least_significant_bits(id)))};
  rd_kafka_TopicDescription_partitions(topics[0], &facts.partitions);
  return {.facts = facts.partitions > 0 ? std::optional(facts) : std::nullopt};
}

TopicFacts describe_topic(Client& client, Absence absence) {
  int absences = 0;
  const auto read = [&](rd_kafka_event_t* answer) {
    const Description found = read_description(client, answer);
    if (found.is_absent && ++absences == kAbsencesUntilBelieved) {
      if (absence == Absence::Refused) {
        throw client.missing_topic();
      }
      client.host().warn(fmt::format(
          "{} does not exist yet: waiting for it, as await_snapshot asks", client.subject()));
    }
    return found.facts;
  };
  return insist(client, [&](rd_kafka_queue_t* queue) { ask_for_description(client, queue); }, read);
}

std::optional<int64_t> tombstone_milliseconds(Client& client) {
  Properties settings = insist(
      client, [&](rd_kafka_queue_t* queue) { ask_for_settings(client, queue); },
      [&](rd_kafka_event_t* answer) { return read_settings(client, answer); });
  if (!settings.contains("delete.retention.ms")) {
    client.host().warn(fmt::format(
        "the settings of {} cannot be read: if it is compacted, and the checkpoint is older than "
        "its delete.retention.ms, deleted rows may stay",
        client.subject()));
    return std::nullopt;
  }
  if (!settings["cleanup.policy"].contains("compact")) {
    return std::nullopt;
  }
  return std::stoll(settings["delete.retention.ms"]);
}

std::vector<int64_t> list_offsets(Client& client, size_t partitions, Edge edge) {
  return insist(
      client, [&](rd_kafka_queue_t* queue) { ask_for_offsets(client, partitions, edge, queue); },
      [&](rd_kafka_event_t* answer) { return read_offsets(client, partitions, answer); });
}

}  // namespace tenon::io::kafka
