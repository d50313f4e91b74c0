#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tenon::io {

/// The outcome of one read. No bytes and no end means that more may come later.
struct Got {
  size_t bytes = 0;
  bool ended = false;
};

/// Bytes in order. A read may wait for a disk, but never for a writer.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  virtual Got read(char* out, size_t room) = 0;

  /// Passes over `count` bytes. False if there are fewer.
  virtual bool skip(uint64_t count);
};

/// Reads onto the end of `held` until it has `size` bytes or nothing more is ready. Returns
/// whether the stream has ended.
bool top_up(ByteStream& stream, std::string& held, size_t size);

/// Moves the front of `held` to `out`, and returns how many bytes that was.
size_t take_front(std::string& held, char* out, size_t room);

/// Whether `start` is too short to tell if it begins with `magic`.
inline bool may_become(std::string_view start, std::string_view magic) {
  return start.size() < magic.size() && magic.starts_with(start);
}

}  // namespace tenon::io
