#pragma once

#include <cstddef>
#include <memory>

#include "connectors/filesystems/byte_writer.h"
#include "connectors/output.h"

namespace tenon::io {

/// Writes batches of a useful size in a columnar format. It never sees an empty batch.
class RecordEncoder {
 public:
  virtual ~RecordEncoder() = default;
  virtual void write(Batch batch) = 0;
  /// Whether a reader can use what was written before `close`.
  virtual bool can_be_read_early() const = 0;
  virtual void close() = 0;
};

/// Gathers small batches and cuts large ones for `encoder`, which writes to `bytes`. With more than
/// one thread, the encoder runs beside the join.
std::unique_ptr<Sink> make_record_sink(std::unique_ptr<ByteWriter> bytes,
                                       std::unique_ptr<RecordEncoder> encoder,
                                       const WriteRequest& request);

}  // namespace tenon::io
