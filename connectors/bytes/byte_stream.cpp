#include "connectors/bytes/byte_stream.h"

#include <algorithm>

namespace tenon::io {

bool ByteStream::skip(uint64_t count) {
  std::string scratch(size_t{64} << 10, '\0');
  while (count > 0) {
    const Got got = read(scratch.data(), std::min<uint64_t>(count, scratch.size()));
    if (got.bytes == 0) {
      return false;
    }
    count -= got.bytes;
  }
  return true;
}

bool top_up(ByteStream& stream, std::string& held, size_t size) {
  while (held.size() < size) {
    const size_t before = held.size();
    held.resize(size);
    const Got got = stream.read(held.data() + before, size - before);
    held.resize(before + got.bytes);
    if (got.bytes == 0) {
      return got.ended;
    }
  }
  return false;
}

size_t take_front(std::string& held, char* out, size_t room) {
  const size_t count = held.copy(out, room);
  held.erase(0, count);
  return count;
}

}  // namespace tenon::io
