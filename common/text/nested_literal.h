#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "common/arena.h"
#include "common/nested_type.h"

namespace tenon {

/// Reads one item that is not NULL, from text without its quotes. Gives false if that fails.
using ItemReader =
    std::function<bool(const Type& type, std::string_view text, std::optional<Datum>& item)>;

/// Reads a LIST, a STRUCT or a MAP as `format_nested` writes it, or gives nothing.
std::optional<Datum> parse_nested_literal(const NestedType& type, std::string_view text,
                                          Arena& arena, const ItemReader& read_item);

}  // namespace tenon
