#pragma once

#include <memory>
#include <string>

#include "connectors/formats/debezium/options.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io::debezium {

/// Reads change events, with or without the wrapper of Kafka Connect.
std::unique_ptr<MessageDecoder> make_decoder(const std::string& relation,
                                             const ReadRequest& request, const Settings& settings);

}  // namespace tenon::io::debezium
