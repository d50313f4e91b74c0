#include "connectors/files/columnar/columnar_files.h"

#include <algorithm>
#include <new>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/arrow/import.h"
#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

constexpr size_t kFingerprintedBytes = size_t{64} << 10;

}  // namespace

RecordBytes ColumnarFiles::bytes_of(const ListedFile& listed) const {
  if (pipe) {
    return {.pipe = pipe};
  }
  std::shared_ptr<const ReadableFile> file = set->filesystem().open(listed.path);
  const FileStatus status = file->status();
  listed.check_whole(status);
  return {.file = std::move(file), .size = status.size};
}

OpenRecords ColumnarFiles::open(const RecordBytes& bytes) const {
  OpenRecords file{.bytes = bytes};
  reading(bytes, [&] {
    file.records = format->columnar.open(bytes);
    file.columns = arrow_c::import_schema(*file.records->schema());
  });
  return file;
}

void ColumnarFiles::rethrow_naming(const RecordBytes& bytes) const {
  const std::string& name = bytes.name();
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io) {
      throw;
    }
    throw Error(error.kind(), fmt::format("{}: {}", name, error.message()), {}, error.hint());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::Limit,
                fmt::format("{}: reading it takes more memory than there is", name));
  } catch (const std::exception& failure) {
    const std::string_view reason = failure.what();
    throw Error(ErrorKind::Input,
                fmt::format("{} cannot be read as {}: {}", name, format->columnar.title,
                            printable(reason.substr(0, reason.find('\n')))));
  }
}

uint64_t fingerprint_of(const RecordBytes& bytes) {
  if (!bytes.file) {
    return 0;
  }
  const size_t each = std::min<uint64_t>(bytes.size, kFingerprintedBytes);
  std::string ends(2 * each, '\0');
  bytes.file->read_known(0, ends.data(), each);
  if (each == bytes.size) {
    ends.copy(ends.data() + each, each);
  } else {
    bytes.file->read_known(bytes.size - each, ends.data() + each, each);
  }
  return XXH64(ends.data(), ends.size(), bytes.size);
}

}  // namespace tenon::io
