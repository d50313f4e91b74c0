#pragma once

#include <memory>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/output.h"

namespace tenon::io {

/// An aligned table, for people.
std::unique_ptr<Sink> make_table_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request);

}  // namespace tenon::io
