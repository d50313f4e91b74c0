#pragma once

#include <memory>

#include "connectors/formats/avro/registry.h"
#include "connectors/formats/messages/messages.h"

namespace tenon::io::debezium {

inline constexpr const char* kAvroFormat = "debezium-avro";

/// The table's columns and its primary key, from the newest schemas of its events.
TopicShape describe_avro_feed(avro::Registry& registry);

/// Gives `json` each event as Connect's JSON converter would have written it, with its schema.
std::unique_ptr<MessageDecoder> from_avro(std::unique_ptr<MessageDecoder> json,
                                          const avro::RegistrySettings& settings, const Host& host);

}  // namespace tenon::io::debezium
