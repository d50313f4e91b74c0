#pragma once

#include <memory>
#include <string_view>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/columnar/record_file.h"
#include "connectors/output.h"

namespace tenon::io {

bool begins_as_parquet(std::string_view start);

std::unique_ptr<RecordFile> open_parquet_file(const RecordBytes& bytes);

std::unique_ptr<Sink> make_parquet_sink(std::unique_ptr<ByteWriter> bytes,
                                        const WriteRequest& request);

}  // namespace tenon::io
