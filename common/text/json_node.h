#pragma once

#include <cstdint>
#include <cstring>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tenon {

/// A value within a parsed JSON text. It reads simdjson's tape, whose format is documented.
class JsonNode {
 public:
  enum class Kind : uint8_t {
    Null,
    Boolean,
    Signed,
    Unsigned,
    Double,
    /// `NaN`, `Infinity` or a number too large for the others, which stays as it was written.
    Verbatim,
    String,
    Array,
    Object,
  };

  JsonNode(const uint64_t* tape, const char* strings, bool is_mended, uint32_t at = 1)
      : tape_(tape), strings_(strings), at_(at), is_mended_(is_mended) {}

  Kind kind() const;
  bool is_null() const { return tag() == 'n'; }
  bool is_array() const { return tag() == '['; }
  bool is_object() const { return tag() == '{'; }

  bool boolean() const { return tag() == 't'; }
  /// `T` is as the kind says.
  template <typename T>
  T number() const {
    T value;
    std::memcpy(&value, tape_ + at_ + 1, sizeof value);
    return value;
  }
  /// Of a String, without its escapes, or of a Verbatim.
  std::string_view text() const {
    const std::string_view text = stored_text();
    return is_mended_ && text.starts_with('\0') ? text.substr(1) : text;
  }

  /// The elements of an array or the members of an object; else 0.
  size_t size() const;

  /// Calls `visit(key, value)` for each of them until it gives false. An element has no key.
  template <typename Visit>
  bool all_of(const Visit& visit) const {
    const uint32_t keys = is_object() ? 1 : 0;
    const uint32_t end = keys == 1 || is_array() ? after() - 1 : 0;
    for (uint32_t at = at_ + 1; at < end; at = node_at(at + keys).after()) {
      if (!visit(keys == 1 ? node_at(at).stored_text() : std::string_view(), node_at(at + keys))) {
        return false;
      }
    }
    return true;
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    all_of([&](std::string_view key, JsonNode value) {
      visit(key, value);
      return true;
    });
  }

  /// The first of that name, if this is an object.
  std::optional<JsonNode> member(std::string_view name) const;
  /// From 0, or backward from -1, if this is an array.
  std::optional<JsonNode> element(int64_t index) const;

 private:
  char tag() const { return static_cast<char>(tape_[at_] >> 56); }
  JsonNode node_at(uint32_t at) const { return {tape_, strings_, is_mended_, at}; }

  uint32_t after() const {
    const char own = tag();
    if (own == '{' || own == '[') {
      return static_cast<uint32_t>(tape_[at_]);
    }
    return at_ + (own == 'l' || own == 'u' || own == 'd' ? 2 : 1);
  }

  std::string_view stored_text() const {
    const char* const stored = strings_ + static_cast<uint32_t>(tape_[at_]);
    uint32_t size = 0;
    std::memcpy(&size, stored, sizeof size);
    return {stored + sizeof size, size};
  }

  const uint64_t* tape_;
  const char* strings_;
  uint32_t at_;
  /// The text was not strict JSON. See json_mending.h.
  bool is_mended_;
};

inline constexpr const char* kMalformedJson = "malformed JSON";
inline constexpr const char* kDeepJson = "JSON that nests more than 200 levels deep";

/// Parses what DuckDB takes for JSON, or gives one of the two reasons above.
///
/// Each thread keeps its last thousands of short texts, so that the steps of a pipeline parse a
/// value once. Such a node stays good through the thread's next two calls. A long text is kept in
/// `holder`, on the current account, until another takes its place.
std::expected<JsonNode, const char*> parse_json(std::string_view text,
                                                std::shared_ptr<void>& holder);

/// Each appends as DuckDB writes JSON.
void write_json(JsonNode node, std::string& out);
void write_json_string(std::string_view text, std::string& out);
void write_json_double(double number, std::string& out);

}  // namespace tenon
