#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"

/// Values as bytes, of which no two sequences are alike: for the keys of a cache, and its notes.
namespace tenon::driver {

class Encoder {
 public:
  Encoder& number(uint64_t number);
  Encoder& text(std::string_view text);
  Encoder& type(const Type& type);
  Encoder& columns(const Schema& columns);

  template <typename Numbers>
  Encoder& numbers(const Numbers& numbers) {
    number(numbers.size());
    for (const auto each : numbers) {
      number(each);
    }
    return *this;
  }
  template <typename Texts>
  Encoder& texts(const Texts& texts) {
    number(texts.size());
    for (const auto& each : texts) {
      text(each);
    }
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Takes back what an Encoder of the same build wrote.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  uint64_t number();
  std::string text();
  Type type();
  Schema columns();
  std::vector<std::string> texts();

 private:
  std::string_view take(size_t bytes);

  std::string_view rest_;
};

}  // namespace tenon::driver
