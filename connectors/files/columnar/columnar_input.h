#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/input.h"

namespace tenon::io {

/// Reads Parquet (`format` "parquet") or Arrow IPC files and streams ("arrow"), one path after
/// another. The path `-` is standard input. `op_column`, unless empty, names the column that holds
/// each row's change: `+I`, `-U`, `+U` or `-D`.
std::unique_ptr<Input> open_columnar_input(const std::string& relation,
                                           std::vector<std::string> paths, std::string_view format,
                                           const std::string& op_column = {});

}  // namespace tenon::io
