#include "connectors/formats/messages/json_parts.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/formats/text/json_values.h"

namespace tenon::io {
namespace {

namespace ondemand = json::ondemand;

/// Parses `text`, and calls `visit` with the document and a function that gives a value's text.
template <typename Visit>
void take_apart(json::Parser& parser, std::string_view text, std::string_view kind,
                const Visit& visit) {
  const char* const copy = parser.load(text).data();
  const auto text_of = [&](ondemand::value& value) {
    std::string_view written = json::token_of(value);
    if (written == "{" || written == "[") {
      written = trimmed(value.raw_json().value());
    }
    return text.substr(written.data() - copy, written.size());
  };
  try {
    ondemand::document document = parser.document();
    visit(document, text_of);
    if (document.at_end()) {
      return;
    }
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) {
      throw std::bad_alloc();
    }
  }
  throw BadMessage{fmt::format("{} is not a JSON {}", excerpt(text), kind)};
}

}  // namespace

JsonParts::JsonParts() : parser_(std::make_unique<json::Parser>()) {}
JsonParts::~JsonParts() = default;

JsonMembers JsonParts::members(std::string_view object) {
  JsonMembers members;
  members.reserve(8);
  take_apart(*parser_, object, "object", [&](ondemand::document& document, const auto& text_of) {
    for (ondemand::field field : document.get_object()) {
      std::string name(field.unescaped_key().value());
      members.push_back({std::move(name), text_of(field.value())});
    }
  });
  return members;
}

std::vector<std::string_view> JsonParts::elements(std::string_view array) {
  std::vector<std::string_view> elements;
  take_apart(*parser_, array, "array", [&](ondemand::document& document, const auto& text_of) {
    for (ondemand::value element : document.get_array()) {
      elements.push_back(text_of(element));
    }
  });
  return elements;
}

std::string JsonParts::content(std::string_view string) {
  std::string found;
  take_apart(*parser_, string, "string", [&](ondemand::document& document, const auto& /*unused*/) {
    found = document.get_string().value();
  });
  return found;
}

std::string JsonParts::text(std::string_view value) {
  if (!value.starts_with('"')) {
    return std::string(value);
  }
  return value.contains('\\') ? content(value) : std::string(value.substr(1, value.size() - 2));
}

std::string_view value_of(std::span<const JsonMember> members, std::string_view name) {
  for (const JsonMember& member : members) {
    if (member.name.size() == name.size() && same_name(member.name, name)) {
      return member.value == "null" ? std::string_view() : member.value;
    }
  }
  return {};
}

bool has_member(std::span<const JsonMember> members, std::string_view name) {
  return std::ranges::any_of(
      members, [&](const JsonMember& member) { return same_name(member.name, name); });
}

}  // namespace tenon::io
