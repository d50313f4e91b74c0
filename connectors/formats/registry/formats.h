#pragma once

#include <memory>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/lines/cells.h"
#include "connectors/output.h"

/// One sink for each format, behind `open_output`.
namespace tenon::io {

/// CSV, TSV or NDJSON.
std::unique_ptr<Sink> make_line_sink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request,
                                     LineStyle style);
std::unique_ptr<Sink> make_table_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request);
std::unique_ptr<Sink> make_parquet_sink(std::unique_ptr<ByteWriter> bytes,
                                        const WriteRequest& request);
/// Arrow IPC's stream format, or else its file format.
std::unique_ptr<Sink> make_arrow_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request, bool as_stream);

}  // namespace tenon::io
