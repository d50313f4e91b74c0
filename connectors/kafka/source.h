#pragma once

#include <memory>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"
#include "connectors/kafka/settings.h"

namespace tenon::io::kafka {

/// Waits until a broker has said where the history ends. `group` may be empty.
std::unique_ptr<runtime::Source> make_source(const Endpoint& endpoint, const std::string& group,
                                             const ReadRequest& request,
                                             std::unique_ptr<MessageDecoder> decoder);

}  // namespace tenon::io::kafka
