#pragma once

#include <memory>
#include <string>

#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io {

/// `json`: each value is one row. `op_column` may be empty.
std::unique_ptr<MessageDecoder> make_json_decoder(const std::string& relation,
                                                  const ReadRequest& request,
                                                  const std::string& op_column);

/// `upsert-json`: each value replaces the row of its key, and a null value deletes it.
std::unique_ptr<MessageDecoder> make_upsert_decoder(const std::string& relation,
                                                    const ReadRequest& request);

}  // namespace tenon::io
