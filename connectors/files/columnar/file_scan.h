#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connectors/formats/columnar/record_file.h"
#include "connectors/formats/columnar/row_decoder.h"
#include "connectors/input.h"

namespace tenon::io {

/// The files of one relation.
struct ColumnarFiles {
  std::string relation;
  std::vector<std::string> paths;
  bool is_parquet = false;
  std::string op_column;
};

/// A file whose schema has been read.
struct OpenFile {
  std::shared_ptr<RawInput> input;
  std::unique_ptr<RecordFile> records;
  Schema columns;
};

OpenFile open_columnar_file(std::shared_ptr<RawInput> input, bool is_parquet);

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
  FileScan(ColumnarFiles files, ReadRequest request, std::optional<OpenFile> first);

  ScanPosition position() const { return position_; }
  /// Rows or a Malformed record; nothing at the end.
  std::optional<Step> next();
  /// Makes `next` fail, on any thread, instead of waiting for a pipe.
  void interrupt();

 private:
  void resume(const std::string& position);
  void enter_file(size_t index);
  void start_file();
  bool fill();
  runtime::Event decode_next();

  ColumnarFiles files_;
  ReadRequest request_;
  ScanPosition position_;

  /// Guards `input_` and `is_interrupted_` against `interrupt`.
  std::mutex mutex_;
  std::shared_ptr<RawInput> input_;
  bool is_interrupted_ = false;

  std::optional<OpenFile> file_;
  std::optional<RowDecoder> decoder_;
  /// Rows that an earlier run has read, and that the file could not skip by itself.
  uint64_t rows_to_skip_ = 0;

  arrow_c::SharedArray array_;
  size_t array_row_ = 0;
  /// How many rows to try at once. It halves to find a bad row, and doubles after good ones.
  size_t window_ = SIZE_MAX;
};

}  // namespace tenon::io
