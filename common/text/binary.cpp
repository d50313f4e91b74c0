#include "common/text/binary.h"

#include "common/text/scanner.h"

namespace tenon {

constexpr int kUuidDigits = 32;

std::optional<UInt128> parse_uuid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) {
    text = text.substr(1, text.size() - 2);
  }
  UInt128 uuid = 0;
  int count = 0;
  for (const char c : text) {
    if (c == '-') {
      continue;
    }
    const int digit = hex_digit_value(c);
    if (digit < 0 || ++count > kUuidDigits) {
      return std::nullopt;
    }
    uuid = (uuid << 4) | static_cast<unsigned>(digit);
  }
  return count == kUuidDigits ? std::optional(uuid) : std::nullopt;
}

char* format_uuid(UInt128 uuid, char* out) {
  for (int i = 0; i < kUuidDigits; ++i, uuid <<= 4) {
    if (i == 8 || i == 12 || i == 16 || i == 20) {
      *out++ = '-';
    }
    *out++ = "0123456789abcdef"[static_cast<size_t>(uuid >> 124)];
  }
  return out;
}

std::optional<std::string_view> parse_blob(std::string_view text, Arena& arena) {
  char* const begin = arena.allocate(text.size());
  char* out = begin;
  for (Scanner in(text); !in.done();) {
    if (static_cast<uint8_t>(in.peek()) > 127) {
      return std::nullopt;
    }
    if (in.peek() != '\\') {
      *out++ = in.peek();
      in.skip();
      continue;
    }
    const int high = hex_digit_value(in.peek(2));
    const int low = hex_digit_value(in.peek(3));
    if (in.peek(1) != 'x' || high < 0 || low < 0) {
      return std::nullopt;
    }
    *out++ = static_cast<char>((high * 16) + low);
    in.skip(4);
  }
  return std::string_view(begin, out);
}

std::optional<std::string_view> parse_hex(std::string_view digits, Arena& arena) {
  std::string escaped;
  for (size_t at = 0; at < digits.size(); at += 2) {
    escaped.append("\\x").append(digits.substr(at, 2));
  }
  return parse_blob(escaped, arena).transform([&](std::string_view bytes) {
    return arena.copy(bytes);
  });
}

std::string format_blob(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte >= ' ' && byte <= '~' && c != '\\' && c != '\'' && c != '"') {
      text += c;
    } else {
      text += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

}  // namespace tenon
