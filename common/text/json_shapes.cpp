#include "common/text/json_shapes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/text/json_mending.h"
#include "common/text/scanner.h"

namespace tenon {
namespace {

constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
constexpr uint64_t kTops = kOnes << 7;

uint64_t word_at(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Sets the top bit of the first byte that is less than `bound`, and of none before it.
uint64_t mark_below(uint64_t word, uint8_t bound) {
  return (word - (kOnes * bound)) & ~word & kTops;
}

/// The first byte from `at` on that `mark` marks in its word.
template <typename Mark>
const char* first_marked(const char* at, const Mark& mark) {
  for (;; at += sizeof(uint64_t)) {
    if (const uint64_t marks = mark(word_at(at)); marks != 0) {
      return at + (std::countr_zero(marks) / 8);
    }
  }
}

const char* end_of_digits(const char* at) {
  return first_marked(at, [](uint64_t word) {
    const uint64_t digits = word ^ (kOnes * '0');
    return ((digits + (kOnes * (0x80 - 10))) | digits) & kTops;
  });
}

// Each of these gives the end of what begins at `at`, or null if that is not well-formed.

const char* end_of_some_digits(const char* at) {
  return is_digit(*at) ? end_of_digits(at) : nullptr;
}

const char* end_of_number(const char* at) {
  at += *at == '-' ? 1 : 0;
  at = *at == '0' ? at + 1 : end_of_some_digits(at);
  if (at != nullptr && *at == '.') {
    at = end_of_some_digits(at + 1);
  }
  if (at != nullptr && (*at == 'e' || *at == 'E')) {
    at = end_of_some_digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1));
  }
  return at;
}

/// Surrogates are left to the parser.
const char* end_of_escape(const char* at) {
  if (at[1] != 'u') {
    return std::string_view("\"\\/bfnrt").contains(at[1]) ? at + 2 : nullptr;
  }
  const auto is_hex = [](char c) { return std::string_view("0123456789abcdefABCDEF").contains(c); };
  return std::all_of(at + 2, at + 6, is_hex) && at[2] != 'd' && at[2] != 'D' ? at + 6 : nullptr;
}

const char* end_of_string(const char* at) {
  for (++at; at != nullptr; at = *at == '\\' ? end_of_escape(at) : nullptr) {
    at = first_marked(at, [](uint64_t word) {
      return mark_below(word ^ (kOnes * '"'), 1) | mark_below(word ^ (kOnes * '\\'), 1) |
             mark_below(word, ' ');
    });
    if (*at == '"') {
      return at + 1;
    }
  }
  return nullptr;
}

const char* end_of_scalar(const char* at) {
  if (*at == '"') {
    return end_of_string(at);
  }
  if (*at <= '9') {
    return end_of_number(at);
  }
  for (const std::string_view word : {"true", "false", "null"}) {
    if (std::string_view(at, word.size()) == word) {
      return at + word.size();
    }
  }
  return nullptr;
}

}  // namespace

JsonShapes& JsonShapes::of_this_thread() {
  thread_local JsonShapes shapes;
  return shapes;
}

bool JsonShapes::Stretch::is_at(const char* at, const char* end) const {
  const uint64_t differences =
      ((word_at(at) ^ head[0]) & mask[0]) | ((word_at(at + sizeof(uint64_t)) ^ head[1]) & mask[1]);
  return differences == 0 &&
         (text.size() <= sizeof head || std::string_view(at, end).starts_with(text));
}

JsonShape* JsonShapes::match(std::string_view text) {
  if (text.size() > kLongest) {
    return nullptr;
  }
  if (text != std::string_view(copy_.data(), size_)) {
    size_ = text.copy(copy_.data(), text.size());
    std::fill_n(&copy_[size_], kPadding, '\0');
    last_ = match_copy();
  }
  return last_;
}

JsonShape* JsonShapes::match_copy() {
  const char* const begin = copy_.data();
  const char* const end = begin + size_;
  const char* at = begin;
  Bounds* scalar = scalars_.data();
  for (Stretch* stretch = first_; stretch != nullptr;) {
    const char* const after = stretch->is_at(at, end) ? at + stretch->text.size() : nullptr;
    if (after == end) {
      return stretch->shape ? &*stretch->shape : nullptr;
    }
    const bool leads_on = after != nullptr && stretch->next != nullptr;
    if (const char* const beyond = leads_on ? end_of_scalar(after) : nullptr) {
      *scalar++ = {static_cast<uint32_t>(after - begin), static_cast<uint32_t>(beyond - begin)};
      at = beyond;
      stretch = stretch->next;
    } else {
      stretch = stretch->other;
    }
  }
  return nullptr;
}

JsonShapes::Stretch& JsonShapes::find_or_add(Stretch*& first, std::string_view text) {
  Stretch** link = &first;
  while (*link != nullptr && (*link)->text != text) {
    link = &(*link)->other;
  }
  if (*link == nullptr) {
    *link = &stretches_.emplace_back(std::string(text));
    const size_t size = text.copy(reinterpret_cast<char*>(&(*link)->head), sizeof(Stretch::head));
    std::memset(&(*link)->mask, 0xFF, size);
  }
  return **link;
}

void JsonShapes::learn(std::string_view text) {
  if (text.size() > kLongest) {
    return;
  }
  if (++misses_ == kMissesToStartOver) {
    *this = JsonShapes();
  }
  if (misses_ > kLessons) {
    return;
  }
  std::string skeleton;
  Stretch** choices = &first_;
  const char* at = text.data();
  size_t place = 0;
  for (const std::string_view scalar : scalars_of_json(text)) {
    const std::string_view before(at, scalar.begin());
    choices = &find_or_add(*choices, before).next;
    skeleton.append(before).append(std::to_string(place++));
    at = scalar.data() + scalar.size();
  }
  const std::string_view rest = text.substr(at - text.data());
  find_or_add(*choices, rest).shape = JsonShape{std::move(skeleton.append(rest))};
  size_ = 0;
  last_ = nullptr;
}

}  // namespace tenon
