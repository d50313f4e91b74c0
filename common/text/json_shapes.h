#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tenon {

/// What JSON texts have in common if they differ only in their scalars.
struct JsonShape {
  /// Such a text, with the place of each scalar among them in its stead: `{"a":0,"b":[1,2]}`.
  std::string skeleton;
  /// For those who ask: what the question of a number came to in the skeleton.
  std::vector<std::pair<uint64_t, int32_t>> answers;
};

/// Events come in few shapes. A text that has the shape of one that the parser took is well-formed
/// if its scalars are, so it need not be parsed: comparing what lies between them is enough.
class JsonShapes {
 public:
  static JsonShapes& of_this_thread();

  /// Null if the shape is not known, or a scalar is not plain JSON.
  JsonShape* match(std::string_view text);

  /// A scalar of `text`, which the last call of `match` knew, as it is written there.
  std::string_view scalar(std::string_view text, size_t place) const {
    return text.substr(scalars_[place].begin, scalars_[place].end - scalars_[place].begin);
  }

  /// Takes a well-formed text that did not match. It learns from few of them, and starts over once
  /// many have passed, so that data without shapes costs little.
  void learn(std::string_view text);

 private:
  /// What stands before a scalar, or after the last. Shapes that begin alike share those.
  struct Stretch {
    std::string text;
    /// Its first bytes, and which bits of these words they fill.
    std::array<uint64_t, 2> head{};
    std::array<uint64_t, 2> mask{};
    /// The first of those that follow the next scalar, and another that may stand in its place.
    Stretch* next = nullptr;
    Stretch* other = nullptr;
    /// If it ends a text.
    std::optional<JsonShape> shape;

    bool is_at(const char* at, const char* end) const;
  };

  struct Bounds {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  static constexpr size_t kLongest = 8192;
  static constexpr size_t kLessons = 64;
  static constexpr size_t kMissesToStartOver = size_t{1} << 16;
  /// Zeros after the copy of a text, so that it can be read in words.
  static constexpr size_t kPadding = 16;

  JsonShape* match_copy();
  Stretch& find_or_add(Stretch*& first, std::string_view text);

  std::deque<Stretch> stretches_;
  Stretch* first_ = nullptr;
  size_t misses_ = 0;

  /// The last text, so that several paths into a value match it once.
  std::vector<char> copy_ = std::vector<char>(kLongest + kPadding);
  size_t size_ = 0;
  JsonShape* last_ = nullptr;
  std::vector<Bounds> scalars_ = std::vector<Bounds>(kLongest / 2);
};

}  // namespace tenon
