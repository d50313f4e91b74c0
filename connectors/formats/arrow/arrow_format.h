#pragma once

#include <memory>
#include <string_view>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/columnar/record_file.h"
#include "connectors/output.h"

namespace tenon::io {

bool begins_as_ipc(std::string_view start);

/// Takes both the file format and the stream format.
std::unique_ptr<RecordFile> open_ipc_file(const RecordBytes& bytes);

/// Writes the stream format to `.arrows` and to what is no file, and else the file format.
std::unique_ptr<Sink> make_arrow_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request);

}  // namespace tenon::io
