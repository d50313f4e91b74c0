#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/columnar/columnar_files.h"
#include "connectors/formats/columnar/row_decoder.h"
#include "connectors/input.h"

namespace tenon::io {

/// A place in the files, from which a later run can resume.
struct ScanPosition {
  size_t file = 0;
  uint64_t row = 0;
  /// Of every file up to this one.
  uint64_t fingerprint = 0;

  std::string encode() const;
};

/// Reads files one after another, on the caller's thread.
class FileScan {
 public:
  /// An event, and where the scan stood after it.
  struct Step {
    runtime::Event event;
    ScanPosition position;
    double progress = 0;
  };

  /// `first` is the first file, if it is open already. Throws error[checkpoint] if the files are
  /// not those of the request's position. It does not wait for a pipe.
  FileScan(ColumnarFiles files, ReadRequest request, std::optional<OpenRecords> first);

  ScanPosition position() const { return position_; }
  /// Rows or a Malformed record; nothing at the end.
  std::optional<Step> next();
  /// Makes `next` fail, on any thread, instead of waiting for a pipe.
  void interrupt() const;
  /// The size of one batch.
  size_t batch_bytes() const { return portion_.bytes(); }

 private:
  void resume(const std::string& position);
  void enter_file(size_t index);
  void start_file();
  void check_file_unchanged() const;
  bool fill();
  runtime::Event decode_next();
  std::optional<runtime::Event> try_decode(size_t count);

  ColumnarFiles files_;
  ReadRequest request_;
  ScanPosition position_;
  Portion portion_;

  RecordBytes bytes_;
  uint64_t fingerprint_ = 0;
  std::optional<OpenRecords> file_;
  std::optional<RowDecoder> decoder_;
  /// Rows that an earlier run has read, and that the file could not skip by itself.
  uint64_t rows_to_skip_ = 0;

  arrow_c::SharedArray array_;
  size_t array_row_ = 0;
  /// How many rows to try at once. It begins small, since a row may expand to any size, and grows
  /// while batches are within their portion. It halves to find a bad row.
  size_t window_ = 16;
};

}  // namespace tenon::io
