#pragma once

#include <memory>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/lines/cells.h"
#include "connectors/output.h"

namespace tenon::io {

/// CSV, TSV or NDJSON. The request says whether formulas are escaped.
std::unique_ptr<Sink> make_line_sink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request,
                                     LineStyle style);

}  // namespace tenon::io
