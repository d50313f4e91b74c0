#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "connectors/filesystems/filesystem.h"

namespace tenon::io {

/// One version of a file on a server. It keeps the bytes at its two ends, which readers ask for
/// again and again to learn its format and its columns.
class RemoteObject {
 public:
  static constexpr uint64_t kEndBytes = uint64_t{64} << 10;

  /// Gives all the bytes of a range. Throws if the server now has another version.
  using Fetch = std::function<std::string(ByteRange range)>;

  /// `start` is empty, or all of its first kEndBytes.
  RemoteObject(ListedFile file, Fetch fetch, std::string start = {});

  const ListedFile& file() const { return file_; }
  /// What lies between its ends. A small object is all ends.
  ByteRange middle() const { return middle_; }

  /// From `offset`, which lies in one of the ends, to where that end ends.
  std::string_view end_from(uint64_t offset);
  std::string fetch(ByteRange range) const { return fetch_(range); }

 private:
  ListedFile file_;
  Fetch fetch_;
  ByteRange middle_;
  std::mutex mutex_;
  std::string head_;
  std::string tail_;
};

/// A hash that never changes between releases, since checkpoints hold it.
uint64_t lasting_hash(std::string_view bytes, uint64_t seed = 0);

/// `version` is whatever changes with the object's bytes, such as its ETag.
FileStatus remote_status(std::string_view name, std::string_view version, uint64_t size);

/// Throws error[io] for an object of which a part was read, and which is now another or gone.
[[noreturn]] void throw_replaced(std::string_view name);

}  // namespace tenon::io
