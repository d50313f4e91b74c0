// Digests, and bytes as text.

// OpenSSL's newer interface reads a configuration file, which a library must not do.
#define OPENSSL_API_COMPAT 10101

#include <algorithm>
#include <array>

#include <openssl/md5.h>
#include <openssl/sha.h>

#include "common/text/base64.h"
#include "common/text/scanner.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

constexpr Text kUpperDigits = "0123456789ABCDEF";
constexpr Text kLowerDigits = "0123456789abcdef";

Text to_hex(Text bytes, Text digits, Arena& arena) {
  char* const begin = arena.allocate(2 * bytes.size());
  char* out = begin;
  for (const char byte : bytes) {
    *out++ = digits[static_cast<uint8_t>(byte) / 16];
    *out++ = digits[static_cast<uint8_t>(byte) % 16];
  }
  return {begin, out};
}

Text hex_of_bytes(const Call& call, Text bytes) {
  return to_hex(bytes, kUpperDigits, call.arena());
}

Text hex_of_number(const Call& call, uint64_t number) {
  char* const end = call.arena().allocate(2 * sizeof number) + (2 * sizeof number);
  char* out = end;
  do {
    *--out = kUpperDigits[number % 16];
    number /= 16;
  } while (number != 0);
  return {out, end};
}

/// An odd number of digits has an implied zero in front.
Checked<Text> from_hex(const Call& call, Text text) {
  char* const begin = call.arena().allocate((text.size() + 1) / 2);
  char* out = begin;
  int byte = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const int digit = hex_digit_value(text[i]);
    if (digit < 0) {
      return trap("a character that is no hexadecimal digit");
    }
    byte = (byte * 16) + digit;
    if ((text.size() - i) % 2 == 1) {
      *out++ = static_cast<char>(std::exchange(byte, 0));
    }
  }
  return Text(begin, out);
}

template <typename State, auto Start, auto Feed, auto Finish, size_t Size>
Text digest(const Call& call, Text bytes) {
  State state;
  std::array<unsigned char, Size> sum{};
  Start(&state);
  Feed(&state, bytes.data(), bytes.size());
  Finish(sum.data(), &state);
  return to_hex({reinterpret_cast<char*>(sum.data()), Size}, kLowerDigits, call.arena());
}

Text to_base64(const Call& call, Text bytes) {
  return format_base64(bytes, call.arena());
}

Checked<Text> from_base64(const Call& call, Text text) {
  const std::optional<Text> bytes = parse_base64(text, call.arena());
  if (!bytes) {
    return trap("invalid base64");
  }
  return *bytes;
}

Checked<Text> decode(Text bytes) {
  if (!utf8::is_valid(bytes)) {
    return trap("invalid UTF-8");
  }
  return bytes;
}

Text url_encode(const Call& call, Text text) {
  char* const begin = call.arena().allocate(3 * text.size());
  char* out = begin;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || Text("_-~.").contains(c)) {
      *out++ = c;
    } else {
      *out++ = '%';
      *out++ = kUpperDigits[static_cast<uint8_t>(c) / 16];
      *out++ = kUpperDigits[static_cast<uint8_t>(c) % 16];
    }
  }
  return {begin, out};
}

Checked<Text> url_decode(const Call& call, Text text) {
  char* const begin = call.arena().allocate(text.size());
  char* out = begin;
  for (Scanner in(text); !in.done();) {
    const int high = hex_digit_value(in.peek(1));
    const int low = hex_digit_value(in.peek(2));
    const bool escaped = in.peek() == '%' && high >= 0 && low >= 0;
    *out++ = escaped ? static_cast<char>((high * 16) + low) : in.peek();
    in.skip(escaped ? 3 : 1);
  }
  return decode({begin, out});
}

}  // namespace

void add_encodings(Table& table) {
  using enum TypeId;
  constexpr auto kMd5 = digest<MD5_CTX, MD5_Init, MD5_Update, MD5_Final, MD5_DIGEST_LENGTH>;
  constexpr auto kSha1 = digest<SHA_CTX, SHA1_Init, SHA1_Update, SHA1_Final, SHA_DIGEST_LENGTH>;
  constexpr auto kSha256 =
      digest<SHA256_CTX, SHA256_Init, SHA256_Update, SHA256_Final, SHA256_DIGEST_LENGTH>;
  for (const TypeId type : {Varchar, Blob}) {
    table.add<kMd5>("md5").as({type}, Varchar);
    table.add<kSha1>("sha1").as({type}, Varchar);
    table.add<kSha256>("sha256").as({type}, Varchar);
    table.add<hex_of_bytes>("hex to_hex").as({type}, Varchar);
  }
  table.add<hex_of_number>("hex to_hex").as({BigInt}, Varchar);
  table.add<hex_of_number>("hex to_hex").as({UBigInt}, Varchar);
  table.add<from_hex>("unhex from_hex").as({Varchar}, Blob);
  table.add<to_base64>("base64 to_base64").as({Blob}, Varchar);
  table.add<from_base64>("from_base64").as({Varchar}, Blob);
  table.add<[](Text text) { return text; }>("encode").as({Varchar}, Blob).emits(Inline::Identity);
  table.add<decode>("decode").as({Blob}, Varchar);
  table.add<url_encode>("url_encode");
  table.add<url_decode>("url_decode");
}

}  // namespace tenon::functions
