#pragma once

#include <string_view>

namespace tenon::driver {

/// The linker's hash of the program or the library that holds this code. Unlike the version, it
/// changes with every change to a layout, a hash or a function.
std::string_view build_id();

}  // namespace tenon::driver
