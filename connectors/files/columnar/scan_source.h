#pragma once

#include <memory>

#include "connectors/files/columnar/file_scan.h"
#include "runtime/events/source.h"

namespace tenon::io {

struct ScanManner {
  /// The scan may wait for a writer, has no history and cannot be rewound.
  bool is_live = false;
  /// New files are read after the history.
  bool follow = false;
  bool skip_history = false;
  /// Reads on a thread of its own, a few batches ahead. A live scan always does.
  bool read_ahead = false;
};

/// The events of a scan, between the signals that a Source owes.
std::unique_ptr<runtime::Source> make_scan_source(std::unique_ptr<FileScan> scan,
                                                  ScanManner manner);

}  // namespace tenon::io
