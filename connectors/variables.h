#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::io {

/// Puts the environment's value in the place of each `${NAME}`, and adds it to `found` unless that
/// is null. `subject` begins its errors, which never show `text`: `option url of users`.
std::string expand_variables(std::string_view text, std::string_view subject,
                             std::vector<std::string>* found = nullptr);

}  // namespace tenon::io
