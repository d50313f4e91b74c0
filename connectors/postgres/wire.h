#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"

namespace tenon::io::postgres {

/// Takes a message of the server apart. Its numbers have their highest byte first.
class Wire {
 public:
  explicit Wire(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t size) {
    if (size > rest_.size()) {
      refuse();
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T number() {
    T value;
    bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return std::byteswap(value);
  }

  char letter() { return bytes(1)[0]; }

  /// Up to a NUL.
  std::string_view name() {
    const std::string_view taken = bytes(rest_.find('\0'));
    bytes(1);
    return taken;
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void refuse() {
    throw Error(ErrorKind::Io, "PostgreSQL has sent a message that is cut short");
  }

  std::string_view rest_;
};

template <typename T>
void append_number(T value, std::string& message) {
  value = std::byteswap(value);
  message.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace tenon::io::postgres
