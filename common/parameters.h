#pragma once

#include <map>
#include <string>

namespace tenon {

/// What `$name` stands for in a script.
struct Parameter {
  std::string value;
  /// As SQL spells it. Without one, the value takes the type that it meets, as a string literal
  /// does.
  std::string type;
};

/// By name, in lower case.
using Parameters = std::map<std::string, Parameter>;

}  // namespace tenon
