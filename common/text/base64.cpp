#include "common/text/base64.h"

#include <algorithm>

#include <openssl/evp.h>

#include "common/text/scanner.h"

namespace tenon {
namespace {

/// OpenSSL counts in `int`. This is a whole number of groups in either direction.
constexpr size_t kPieceBytes = size_t{12} << 20;

template <auto Convert>
std::string_view convert(std::string_view from, char* out) {
  size_t size = 0;
  for (size_t at = 0; at < from.size(); at += kPieceBytes) {
    const std::string_view piece = from.substr(at, kPieceBytes);
    size += Convert(reinterpret_cast<unsigned char*>(out + size),
                    reinterpret_cast<const unsigned char*>(piece.data()),
                    static_cast<int>(piece.size()));
  }
  return {out, size};
}

bool is_base64_digit(char c) {
  return is_letter(c) || is_digit(c) || c == '+' || c == '/';
}

}  // namespace

std::string_view format_base64(std::string_view bytes, Arena& arena) {
  // OpenSSL writes a NUL after the text.
  return convert<EVP_EncodeBlock>(bytes, arena.allocate(((bytes.size() + 2) / 3 * 4) + 1));
}

std::optional<std::string_view> parse_base64(std::string_view text, Arena& arena) {
  // OpenSSL would pass over spaces, and reads `=` as zero wherever it stands.
  const size_t digits = text.find_last_not_of('=') + 1;
  if (text.size() % 4 != 0 || text.size() - digits > 2 ||
      !std::ranges::all_of(text.substr(0, digits), is_base64_digit)) {
    return std::nullopt;
  }
  return convert<EVP_DecodeBlock>(text, arena.allocate(text.size())).substr(0, digits * 3 / 4);
}

}  // namespace tenon
