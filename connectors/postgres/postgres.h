#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/options.h"
#include "connectors/input.h"

namespace tenon::io::postgres {

/// The table or the query that `options` name. The server is not asked until it is needed.
std::unique_ptr<Input> open_table(const std::string& relation, const Options& options,
                                  const Opening& opening);

/// Whether an option means nothing to a file that stands in for the table.
bool is_address(std::string_view option);

}  // namespace tenon::io::postgres
