#include "connectors/kafka/topic_log.h"

#include <fmt/format.h>

#include "connectors/kafka/producer.h"
#include "connectors/kafka/topic_facts.h"

namespace tenon::io::kafka {

TopicLog::TopicLog(std::string_view url, const std::string& option, Transactions* transactions,
                   const Host& host)
    : endpoint_(parse_log_url(url, option)),
      channel_(transactions != nullptr ? transactions->channel() : open_channel(endpoint_, host)) {
  Endpoint reached = channel_->producer().client().endpoint();
  reached.owner = option;
  reached.topic = endpoint_.topic;
  Client client(RD_KAFKA_PRODUCER, std::move(reached), {}, host);
  describe_topic(client, Absence::Refused);
}

void TopicLog::append(const LogEntry& entry) {
  // librdkafka copies the value, and does not write to it.
  void* value = const_cast<char*>(entry.value.data());  // NOLINT(*-const-cast)
  std::vector<rd_kafka_vu_t> fields = {
      {.vtype = RD_KAFKA_VTYPE_TOPIC, .u = {.cstr = endpoint_.topic.c_str()}},
      {.vtype = RD_KAFKA_VTYPE_MSGFLAGS, .u = {.i = RD_KAFKA_MSG_F_COPY}},
      {.vtype = RD_KAFKA_VTYPE_VALUE, .u = {.mem = {value, entry.value.size()}}}};
  fields.reserve(fields.size() + entry.headers.size());
  for (const auto& [name, text] : entry.headers) {
    fields.push_back(
        {.vtype = RD_KAFKA_VTYPE_HEADER, .u = {.header = {name, text.data(), std::ssize(text)}}});
  }
  channel_->producer().send(fields, endpoint_, entry.value.size());
}

void TopicLog::flush() {
  channel_->producer().listen(0);
}

void TopicLog::sync() {
  channel_->producer().sync();
}

std::string log_url(std::string_view url, const std::string& option, std::string_view output) {
  const Endpoint endpoint = parse_log_url(url, option);
  if (is_exactly_once(output)) {
    const Endpoint shared = parse_sink_url(output).endpoint;
    if (endpoint.brokers != shared.brokers ||
        (!endpoint.properties.empty() && endpoint.properties != shared.properties)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} has other brokers or options than --output", option), {},
                  "under guarantee=exactly-once they share a transaction, and so a connection");
    }
  }
  return endpoint.url();
}

}  // namespace tenon::io::kafka
