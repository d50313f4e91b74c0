#pragma once

#include <memory>

#include "connectors/files/text/feed.h"
#include "runtime/events/source.h"

namespace tenon::io {

/// The events of `feed`. With several `threads` its history is decoded in parallel. All
/// that it holds counts in the account of the plan's chunks.
std::unique_ptr<runtime::Source> make_text_source(std::unique_ptr<Feed> feed, size_t threads,
                                                  const ReadPlan& plan);

}  // namespace tenon::io
