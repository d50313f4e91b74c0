#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

/// What the text of a token means.
namespace tenon::frontend {

/// The offset of the first NUL or of the first byte that is not UTF-8.
std::optional<size_t> find_bad_byte(std::string_view text);

/// The value of `'it''s'`, `E'a\n'` or `$$a$$`.
std::string string_value(std::string_view token, Span span);

/// A word as it is, or a quoted name without its quotes.
std::string name_value(std::string_view token, Span span);

/// A number without its underscores.
std::string number_value(std::string_view token);

/// The bytes of `2GB` or `512 MiB`; nothing if it is no size.
std::optional<uint64_t> size_value(std::string_view text);

/// Where the last `word`, which is given in lower case, ends in `text` in any case; or else 0.
size_t end_of_last(std::string_view text, std::string_view word);

/// The singular of a unit of INTERVAL that is given in lower case, or "" for any other word.
std::string_view interval_unit(std::string_view word);

}  // namespace tenon::frontend
