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

/// `plain` reads JSON rows. What this adds are those in Connect's wrapper, those with `__deleted`
/// or a TOAST placeholder, and a fault that names the format of an envelope.
std::unique_ptr<MessageDecoder> with_connect_rows(std::unique_ptr<MessageDecoder> plain,
                                                  const std::string& relation,
                                                  const ReadRequest& request);

}  // namespace tenon::io::debezium
