#pragma once

#include <string>
#include <vector>

#include "common/text/json_node.h"
#include "common/text/json_shapes.h"
#include "functions/native.h"

namespace tenon::functions {

/// The way to some values within JSON.
class JsonPath {
 public:
  /// `$.a[0]`, the pointer `/a/0`, or one key. A bare `*` is a wildcard only in a constant.
  static Checked<JsonPath> parse(Text text, bool is_constant);
  static JsonPath of_index(int64_t index);

  static constexpr const char* kRecursive = "a JSON path with .. or **, which is not supported";

  bool has_wildcard() const;

  /// For a path without a wildcard.
  std::optional<JsonNode> find(JsonNode root) const;

  /// What `find` would give in a text of the shape: the place of a scalar, or one of these.
  static constexpr int32_t kNothing = -1;
  static constexpr int32_t kContainer = -2;
  int32_t find_in(JsonShape& shape) const;

  void collect(JsonNode root, std::vector<JsonNode>& found, size_t from = 0) const;

 private:
  struct Step {
    /// What it takes of an object, and of an array. A pointer's step may have both.
    std::optional<std::string> key;
    std::optional<int64_t> index;
    /// It takes all members, or all elements.
    bool is_wild = false;

    std::optional<JsonNode> from(JsonNode node) const;
  };

  static JsonPath of_pointer(Text text);

  static uint64_t new_number();

  std::vector<Step> steps_;
  /// Under which shapes remember it.
  uint64_t number_ = new_number();
};

}  // namespace tenon::functions
