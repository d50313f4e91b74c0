#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"

namespace tenon {

/// The `WITH (...)` of a relation: names in lower case, values as text.
using Options = std::map<std::string, std::string, std::less<>>;

/// The options that give types to columns. A column without a name is known by its place.
using TypeOptions = std::map<std::string, Schema, std::less<>>;

/// The value of an option that is a list. NUL, which no SQL holds, stands between the items.
std::string pack_list(const std::vector<std::string>& items);
/// Any other value is a list of one item.
std::vector<std::string> unpack_list(std::string_view value);

}  // namespace tenon
