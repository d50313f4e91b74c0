#include "connectors/formats/mmdb/database.h"

#include <cstddef>
#include <memory>
#include <new>
#include <string>

#include <fmt/format.h>

#include "common/error.h"
#include "connectors/bytes/inflating_stream.h"
#include "connectors/filesystems/file_stream.h"
#include "connectors/filesystems/local/local_file.h"
#include "connectors/filesystems/local/temporary_copy.h"

namespace tenon::io::mmdb {
namespace {

constexpr size_t kCopyBlockBytes = size_t{256} << 10;

TemporaryCopy copy_of(const RecordBytes& bytes) {
  if (!bytes.file) {
    throw Error(ErrorKind::Input, "a MaxMind DB cannot be read from a pipe", {},
                "save it to a file first");
  }
  InflatingStream stream(std::make_unique<FileStream>(bytes.file, bytes.size, false), bytes.name());
  TemporaryCopy copy(bytes.name());
  std::string block(kCopyBlockBytes, '\0');
  for (Got got; !got.ended;) {
    got = stream.read(block.data(), block.size());
    if (!stream.compression().empty()) {
      throw Error(ErrorKind::Input,
                  fmt::format("a MaxMind DB cannot be read while it is compressed with {}",
                              stream.compression()),
                  {}, "unpack it first");
    }
    copy.append({block.data(), got.bytes});
  }
  return copy;
}

}  // namespace

Database::Database(const RecordBytes& bytes) {
  const TemporaryCopy copy = copy_of(bytes);
  if (bytes.size == 0) {
    throw Damage("it is empty");
  }
  // The library takes only a path, and the copy has no other. Its mapping keeps the copy alive.
  const std::string path = fmt::format("/proc/self/fd/{}", copy.descriptor());
  switch (const int status = MMDB_open(path.c_str(), MMDB_MODE_MMAP, &handle_)) {
    case MMDB_SUCCESS:
      return;
    case MMDB_OUT_OF_MEMORY_ERROR:
      throw std::bad_alloc();
    case MMDB_FILE_OPEN_ERROR:
    case MMDB_IO_ERROR:
      throw_system_error("map a temporary copy of", bytes.name());
    case MMDB_INVALID_DATA_ERROR:
    case MMDB_INVALID_METADATA_ERROR:
      throw Damage("it does not end in valid metadata; it may be cut short, or of another format");
    default:
      throw Damage(MMDB_strerror(status));
  }
}

}  // namespace tenon::io::mmdb
