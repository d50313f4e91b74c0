#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "connectors/files/columnar/agenda.h"
#include "connectors/formats/columnar/row_decoder.h"
#include "connectors/input.h"

namespace tenon::io {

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

  ScanPosition position() { return agenda_.position(); }
  /// Rows or a Malformed record; nothing at the end of the files that are known.
  std::optional<Step> next();
  /// Passes over all of those.
  void skip_known_files();
  /// Lets `next` go on with new files of a followed set.
  void look_for_files(bool is_urgent) { agenda_.look(is_urgent); }
  /// Makes `next` fail, on any thread, instead of waiting for a pipe.
  void interrupt() const;
  /// The size of one batch.
  size_t batch_bytes() const { return portion_.bytes(); }

 private:
  FileProgress& current() { return agenda_.position().current; }
  bool enter_next_file();
  void start_file();
  void leave_file();
  void put_off(const Error& error);
  void skip_groups();
  void read_array();
  void check_file_unchanged();
  bool fill();
  runtime::Event decode_next();
  std::optional<runtime::Event> try_decode(size_t count);

  ColumnarFiles files_;
  ReadRequest request_;
  Portion portion_;
  Agenda agenda_;
  size_t files_left_behind_ = 0;

  /// Of the file in hand, if there is one.
  std::optional<ListedFile> listed_;
  RecordBytes bytes_;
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
