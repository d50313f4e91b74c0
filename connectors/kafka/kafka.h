#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/options.h"
#include "connectors/input.h"
#include "connectors/output.h"

namespace tenon::io::kafka {

/// The topic that `options` name. No server is asked until its columns or its rows are.
std::unique_ptr<Input> open_topic(const std::string& relation, const Options& options,
                                  const Opening& opening = {});

/// Whether an option says how to reach the topic, and not how to read its messages.
bool is_address(std::string_view option);

/// Writes each row as a message to `request.path`, which is `kafka://BROKERS/TOPIC?OPTIONS`.
std::unique_ptr<Sink> open_sink(const WriteRequest& request);

/// Checks the URL of an output, and gives it as `Input::files` gives a topic.
std::string topic_url(std::string_view output);

}  // namespace tenon::io::kafka
