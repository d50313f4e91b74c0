#pragma once

#include <memory>
#include <string>

#include "connectors/formats/avro/registry.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io::avro {

/// The fields of the newest schema of values, and then those that only the key's has.
TopicShape describe_topic(Registry& registry);

/// The text of a key's one value, or else its JSON. A key that is not Avro stays as it is. Throws
/// BadMessage.
std::string_view text_of_key(Registry& registry, std::string_view key, Arena& arena);

/// Each value is one row. With a PRIMARY KEY, a null value deletes the row of its key.
std::unique_ptr<MessageDecoder> make_decoder(const RegistrySettings& settings,
                                             const ReadRequest& request);

}  // namespace tenon::io::avro
