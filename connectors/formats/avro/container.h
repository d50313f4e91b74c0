#pragma once

#include <memory>
#include <string_view>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/columnar/record_file.h"
#include "connectors/output.h"

/// Object container files: a header with the schema, then blocks of rows.
namespace tenon::io::avro {

inline constexpr std::string_view kContainerMagic = "Obj\x01";
inline constexpr size_t kSyncBytes = 16;

inline bool begins_as_container(std::string_view start) {
  return start.starts_with(kContainerMagic);
}

std::unique_ptr<RecordFile> open_container(const RecordBytes& bytes);
std::unique_ptr<Sink> make_container_sink(std::unique_ptr<ByteWriter> bytes,
                                          const WriteRequest& request);

}  // namespace tenon::io::avro
