#pragma once

#include <string>
#include <string_view>

#include "frontend/parser.h"

namespace tenon::frontend {

/// The syntax tree of a script, one node to a line. The values of `WITH (...)` are left out.
std::string dump_ast(std::string_view sql, const Parameters* parameters = nullptr);

}  // namespace tenon::frontend
