#pragma once

#include <memory>

#include <arrow/io/interfaces.h>

#include "connectors/formats/columnar/arrow_pool.h"
#include "connectors/formats/columnar/record_file.h"
#include "connectors/formats/columnar/spill.h"

/// A file or a pipe as libarrow's.
namespace tenon::io {

/// Where the buffers that are read come from.
struct InputMemory {
  /// It also carries the failures of reading.
  std::shared_ptr<ArrowPool> pool;
  /// May be null. With it, only one thread may read.
  std::shared_ptr<Spill> spill;
};

/// A pipe is first copied to a file.
std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(RecordBytes bytes, InputMemory memory);

std::shared_ptr<arrow::io::InputStream> as_arrow_stream(RecordBytes bytes, InputMemory memory);

}  // namespace tenon::io
