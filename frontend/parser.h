#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/parameters.h"
#include "frontend/ast.h"

namespace tenon::frontend {

/// Throws error[syntax], error[unsupported] or error[limit]; and if there are `parameters`,
/// error[usage] for a name that they lack. Any thread may call it.
ast::Script parse_script(std::string_view sql, const Parameters* parameters = nullptr);

/// Nothing if `text` is not one type. Spans, also those of errors, count from its start.
std::optional<ast::TypeName> parse_type(std::string_view text);

/// `sql` with a `*` for each byte of the values in `WITH (...)`, which may be secrets. Spans still
/// hold, so this is the text to give to Error::render. `sql` need not be valid.
std::string hide_option_values(std::string_view sql);

}  // namespace tenon::frontend
