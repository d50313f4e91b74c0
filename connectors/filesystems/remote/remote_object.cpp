#include "connectors/filesystems/remote/remote_object.h"

#include <utility>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

/// Up to this size, a second request costs more than the bytes that it could save.
constexpr uint64_t kSmallObjectBytes = uint64_t{512} << 10;

}  // namespace

RemoteObject::RemoteObject(ListedFile file, Fetch fetch, std::string start)
    : file_(std::move(file)), fetch_(std::move(fetch)), head_(std::move(start)) {
  const uint64_t size = file_.status.size;
  middle_ = size <= kSmallObjectBytes ? ByteRange{head_.size(), head_.size()}
                                      : ByteRange{kEndBytes, size - kEndBytes};
}

std::string_view RemoteObject::end_from(uint64_t offset) {
  const bool is_head = offset < middle_.begin;
  const ByteRange range =
      is_head ? ByteRange{0, middle_.begin} : ByteRange{middle_.end, file_.status.size};
  std::string& bytes = is_head ? head_ : tail_;
  const std::scoped_lock lock(mutex_);
  if (bytes.empty()) {
    bytes = fetch_(range);
  }
  return std::string_view(bytes).substr(offset - range.begin);
}

uint64_t lasting_hash(std::string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

FileStatus remote_status(std::string_view name, std::string_view version, uint64_t size) {
  // With the name, two objects of the same bytes are not taken for links to one file.
  return {
      .identity = {lasting_hash(name), lasting_hash(version), size}, .size = size, .regular = true};
}

void throw_replaced(std::string_view name) {
  throw Error(ErrorKind::Io,
              fmt::format("{} was replaced or removed while it was being read", printable(name)));
}

}  // namespace tenon::io
