#pragma once

#include <memory>
#include <string>

#include "common/options.h"
#include "connectors/formats/debezium/options.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io::debezium {

/// Reads change events, with or without the wrapper of Kafka Connect.
std::unique_ptr<MessageDecoder> make_decoder(const std::string& relation,
                                             const ReadRequest& request, const Settings& settings);

/// Files or a pipe of change events. `options` are those of any JSON file, and the format's own.
std::unique_ptr<Input> open_files(const std::string& relation, Options options);

}  // namespace tenon::io::debezium
