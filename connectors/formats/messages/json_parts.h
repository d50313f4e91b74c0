#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::io {

namespace json {
class Parser;
}

struct JsonMember {
  std::string name;
  /// As it is written.
  std::string_view value;
};
using JsonMembers = std::vector<JsonMember>;

/// Takes JSON apart one level at a time, so that its members can be read in any order. The parts
/// point into the text that was given. Text of another kind is thrown as a BadMessage.
class JsonParts {
 public:
  JsonParts();
  ~JsonParts();

  JsonMembers members(std::string_view object);
  std::vector<std::string_view> elements(std::string_view array);
  /// The content of what should be one whole string.
  std::string content(std::string_view string);
  /// The content of a string, or any other value as it is written.
  std::string text(std::string_view value);

 private:
  std::unique_ptr<json::Parser> parser_;
};

/// The value of the member with that name in any letter case; empty if it is absent or null.
std::string_view value_of(std::span<const JsonMember> members, std::string_view name);
/// Even if it is null.
bool has_member(std::span<const JsonMember> members, std::string_view name);

}  // namespace tenon::io
