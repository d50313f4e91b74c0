#include "connectors/bytes/transcoder.h"

#include <cerrno>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include "common/error.h"
#include "common/invariant.h"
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
/// No unit gives more bytes of UTF-8.
constexpr size_t kMostBytesForUnit = 3;

}  // namespace

Transcoder::Transcoder(std::string_view encoding, size_t unit_bytes)
    : converter_(iconv_open("UTF-8", std::string(encoding).c_str())), unit_bytes_(unit_bytes) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    throw Error(ErrorKind::Io, fmt::format("the system's iconv cannot convert {}: {}", encoding,
                                           std::generic_category().message(errno)));
  }
  for (int byte = kFirstHighByte; unit_bytes == 1 && byte <= UINT8_MAX; ++byte) {
    convert_units(std::string(1, static_cast<char>(byte)), high_bytes_.emplace_back());
  }
}

Transcoder::~Transcoder() {
  iconv_close(converter_);
}

size_t Transcoder::convert(std::string_view bytes, bool last, std::string& text) {
  if (unit_bytes_ == 1) {
    convert_single_bytes(bytes, text);
    return bytes.size();
  }
  const size_t used = convert_units(bytes, text);
  if (last && used < bytes.size()) {
    text += kInvalid;
    return bytes.size();
  }
  return used;
}

size_t Transcoder::convert_units(std::string_view bytes, std::string& text) {
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  size_t room = (in_left / unit_bytes_) * kMostBytesForUnit;
  text.resize(text.size() + room);
  char* out = text.data() + text.size() - room;
  while (in_left >= unit_bytes_ && iconv(converter_, &in, &in_left, &out, &room) == SIZE_MAX &&
         errno != EINVAL) {
    invariant(errno == EILSEQ, "the converted text has room");
    *out++ = kInvalid;
    --room;
    in += unit_bytes_;
    in_left -= unit_bytes_;
  }
  text.resize(text.size() - room);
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
