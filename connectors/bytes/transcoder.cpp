#include "connectors/bytes/transcoder.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include "common/error.h"
#include "connectors/bytes/byte_scan.h"

// The C library's. The environment's <iconv.h> renames these to GNU libiconv's, which take three
// times as long over UTF-16.
extern "C" {
void* iconv_open(const char* to, const char* from);
size_t iconv(void* converter, char** in, size_t* in_left, char** out, size_t* out_left);
int iconv_close(void* converter);
}

namespace tenon::io {
namespace {

constexpr char kInvalid = '\xff';
constexpr int kFirstHighByte = 0x80;
/// Few units give more bytes of UTF-8, and none more than the spare.
constexpr size_t kUsualBytesForUnit = 3;
constexpr size_t kSpareBytes = 64;

bool has_failed(void* converter) {
  return reinterpret_cast<intptr_t>(converter) == -1;
}

}  // namespace

bool Transcoder::knows(std::string_view encoding) {
  // To iconv, no name means the locale's, and `//IGNORE` drops what it cannot convert.
  const auto is_plain = [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0; };
  if (encoding.contains('/') || std::ranges::none_of(encoding, is_plain)) {
    return false;
  }
  void* const converter = iconv_open("UTF-8", std::string(encoding).c_str());
  return !has_failed(converter) && iconv_close(converter) == 0;
}

Transcoder::Transcoder(std::string_view encoding, size_t unit_bytes, bool is_code_page)
    : converter_(iconv_open("UTF-8", std::string(encoding).c_str())), unit_bytes_(unit_bytes) {
  if (has_failed(converter_)) {
    throw Error(ErrorKind::Io, fmt::format("the system's iconv cannot convert {}: {}", encoding,
                                           std::generic_category().message(errno)));
  }
  for (int byte = kFirstHighByte; is_code_page && byte <= UINT8_MAX; ++byte) {
    convert_units(std::string(1, static_cast<char>(byte)), high_bytes_.emplace_back());
  }
}

Transcoder::~Transcoder() {
  iconv_close(converter_);
}

size_t Transcoder::convert(std::string_view bytes, bool last, std::string& text) {
  if (!high_bytes_.empty()) {
    convert_single_bytes(bytes, text);
    return bytes.size();
  }
  const size_t used = convert_units(bytes, text);
  if (!last) {
    return used;
  }
  end_text(text);
  text.append(used < bytes.size() ? 1 : 0, kInvalid);
  return bytes.size();
}

/// Some converters hold a letter back, in case an accent follows.
void Transcoder::end_text(std::string& text) {
  std::array<char, kSpareBytes> rest{};
  char* out = rest.data();
  size_t room = rest.size();
  iconv(converter_, nullptr, nullptr, &out, &room);
  text.append(rest.data(), out);
}

size_t Transcoder::convert_units(std::string_view bytes, std::string& text) {
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  for (int outcome = E2BIG; in_left >= unit_bytes_ && outcome != EINVAL;) {
    constexpr size_t kMostUnits = 4096;
    size_t room = (std::min(in_left, kMostUnits) * kUsualBytesForUnit) + kSpareBytes;
    text.resize(text.size() + room);
    char* out = text.data() + text.size() - room;
    outcome = iconv(converter_, &in, &in_left, &out, &room) == SIZE_MAX ? errno : 0;
    text.resize(text.size() - room);
    if (outcome == EILSEQ) {
      text += kInvalid;
      const size_t passed = std::min(unit_bytes_, in_left);
      in += passed;
      in_left -= passed;
    }
  }
  return bytes.size() - in_left;
}

void Transcoder::convert_single_bytes(std::string_view bytes, std::string& text) const {
  while (true) {
    const size_t plain = ascii_prefix(bytes);
    text += bytes.substr(0, plain);
    if (plain == bytes.size()) {
      return;
    }
    for (const char c : high_bytes_[static_cast<uint8_t>(bytes[plain]) - kFirstHighByte]) {
      text += c;
    }
    bytes.remove_prefix(plain + 1);
  }
}

}  // namespace tenon::io
