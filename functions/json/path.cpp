#include "functions/json/path.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <memory>
#include <ranges>

#include "common/text/scanner.h"

namespace tenon::functions {
namespace {

constexpr const char* kBadPath = "a malformed JSON path";

std::optional<int64_t> index_in(Text digits) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), index);
  const bool is_whole = error == std::errc() && end == digits.end() && index >= 0;
  return is_whole ? std::optional(index) : std::nullopt;
}

/// After the dot. Empty if it is malformed.
std::string take_path_key(Scanner& in) {
  if (!in.take('"')) {
    return std::string(in.take_while([](char c) { return c != '.' && c != '['; }));
  }
  std::string key;
  for (; !in.done() && in.peek() != '"'; in.skip()) {
    in.skip(in.peek() == '\\' && (in.peek(1) == '"' || in.peek(1) == '\\') ? 1 : 0);
    key += in.peek();
  }
  return in.take('"') ? key : "";
}

/// After the bracket. `[#]` is the place after the last element.
std::optional<int64_t> take_path_index(Scanner& in) {
  if (in.take_word("#]")) {
    return INT64_MAX;
  }
  const bool is_from_end = in.take_word("#-") || in.take('-');
  const std::optional<int64_t> index = index_in(in.take_while(is_digit));
  return index && in.take(']') ? std::optional(is_from_end ? -*index : *index) : std::nullopt;
}

}  // namespace

JsonPath JsonPath::of_index(int64_t index) {
  JsonPath path;
  path.steps_.push_back({.index = index});
  return path;
}

JsonPath JsonPath::of_pointer(Text text) {
  JsonPath path;
  for (const auto part : std::views::split(text, '/') | std::views::drop(1)) {
    Step& step = path.steps_.emplace_back(std::string());
    for (Scanner in{Text(part)}; !in.done() && step.key;) {
      if (in.peek() != '~') {
        *step.key += in.peek();
        in.skip();
      } else if (const bool is_slash = in.take_word("~1"); is_slash || in.take_word("~0")) {
        *step.key += is_slash ? '/' : '~';
      } else {
        step.key.reset();
      }
    }
    step.index = part.size() > 1 && part[0] == '0' ? std::nullopt : index_in(Text(part));
  }
  return path;
}

Checked<JsonPath> JsonPath::parse(Text text, bool is_constant) {
  JsonPath path;
  Scanner in(text);
  if (text.starts_with('/')) {
    return of_pointer(text);
  }
  if (!in.take('$') && !text.empty()) {
    path.steps_.push_back({.key = std::string(text), .is_wild = is_constant && text == "*"});
    return path;
  }
  while (!in.done()) {
    Step& step = path.steps_.emplace_back();
    if (in.rest().starts_with("..") || in.rest().starts_with(".**") ||
        in.rest().starts_with("[**")) {
      return trap(kRecursive);
    }
    if (in.take('.')) {
      step.key = take_path_key(in);
      step.is_wild = step.key == "*";
    } else if (in.take('[')) {
      step.is_wild = in.take_word("*]");
      step.index = step.is_wild ? 0 : take_path_index(in);
    }
    if (step.key.value_or("").empty() && !step.index) {
      return trap(kBadPath);
    }
  }
  return path;
}

bool JsonPath::has_wildcard() const {
  return std::ranges::any_of(steps_, &Step::is_wild);
}

std::optional<JsonNode> JsonPath::Step::from(JsonNode node) const {
  if (node.is_object()) {
    return key ? node.member(*key) : std::nullopt;
  }
  return index ? node.element(*index) : std::nullopt;
}

std::optional<JsonNode> JsonPath::find(JsonNode root) const {
  std::optional<JsonNode> node = root;
  for (auto step = steps_.begin(); node && step != steps_.end(); ++step) {
    node = step->from(*node);
  }
  return node;
}

uint64_t JsonPath::new_number() {
  static std::atomic<uint64_t> count;
  return count.fetch_add(1, std::memory_order_relaxed);
}

int32_t JsonPath::find_in(JsonShape& shape) const {
  constexpr size_t kMostAnswers = 256;
  for (const auto& [number, place] : shape.answers) {
    if (number == number_) {
      return place;
    }
  }
  if (shape.answers.size() == kMostAnswers) {
    shape.answers.clear();
  }
  std::shared_ptr<void> holder;
  const std::optional<JsonNode> node = find(parse_json(shape.skeleton, holder).value());
  const int32_t place = !node                                   ? kNothing
                        : node->is_array() || node->is_object() ? kContainer
                                                                : node->number<int32_t>();
  return shape.answers.emplace_back(number_, place).second;
}

void JsonPath::collect(JsonNode root, std::vector<JsonNode>& found, size_t from) const {
  if (from == steps_.size()) {
    found.push_back(root);
    return;
  }
  const Step& step = steps_[from];
  if (step.is_wild && root.is_object() == step.key.has_value()) {
    root.for_each([&](Text /*key*/, JsonNode child) { collect(child, found, from + 1); });
  } else if (const std::optional<JsonNode> child = step.is_wild ? std::nullopt : step.from(root)) {
    collect(*child, found, from + 1);
  }
}

}  // namespace tenon::functions
