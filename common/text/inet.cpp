#include "common/text/inet.h"

#include <array>

#include <arpa/inet.h>

#include "common/text/scanner.h"

namespace tenon {
namespace {

using AddressBytes = std::array<char, sizeof(UInt128)>;

AddressBytes highest_first(UInt128 address) {
  return std::bit_cast<AddressBytes>(std::array{std::byteswap(static_cast<uint64_t>(address >> 64)),
                                                std::byteswap(static_cast<uint64_t>(address))});
}

/// Not by inet_pton, which refuses the leading zeros that DuckDB takes.
std::optional<Inet> take_v4(Scanner& in) {
  uint32_t address = 0;
  for (int part = 0; part < 4; ++part) {
    const DigitRun digits = part == 0 || in.take('.') ? in.take_digits(3) : DigitRun{};
    if (digits.count == 0 || digits.value > UINT8_MAX) {
      return std::nullopt;
    }
    address = (address << 8) | digits.value;
  }
  return Inet{UInt128{address} << 96, 32};
}

std::optional<Inet> take_v6(Scanner& in) {
  const std::string_view text = in.take_while([](char c) { return c != '/' && c != '\0'; });
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  std::array<char, Inet::kV6Bytes> bytes{};
  if (text.copy(terminated.data(), terminated.size() - 1) < text.size() ||
      inet_pton(AF_INET6, terminated.data(), &bytes[1]) != 1) {
    return std::nullopt;
  }
  bytes.back() = static_cast<char>(128);
  return Inet::of({bytes.data(), bytes.size()});
}

}  // namespace

std::optional<Inet> Inet::parse(std::string_view text) {
  Scanner in(text);
  std::optional<Inet> inet = take_v4(in);
  if (!inet) {
    in = Scanner(text);
    inet = take_v6(in);
  }
  if (inet && in.take('/')) {
    const DigitRun length = in.take_digits(3);
    if (length.count == 0 || length.value > inet->bits()) {
      return std::nullopt;
    }
    inet->length = static_cast<uint8_t>(length.value);
  }
  return in.done() ? inet : std::nullopt;
}

std::string_view Inet::encode(Arena& arena) const {
  const size_t size = is_v6 ? kV6Bytes : kV4Bytes;
  char* const bytes = arena.allocate(kV6Bytes);
  bytes[0] = is_v6 ? 6 : 4;
  std::memcpy(bytes + 1, highest_first(address).data(), sizeof address);
  bytes[size - 1] = static_cast<char>(length);
  return {bytes, size};
}

std::string Inet::text() const {
  std::array<char, INET6_ADDRSTRLEN> out{};
  inet_ntop(is_v6 ? AF_INET6 : AF_INET, highest_first(address).data(), out.data(), out.size());
  return out.data() + (length == bits() ? "" : '/' + std::to_string(length));
}

}  // namespace tenon
