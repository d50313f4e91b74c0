#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include "connectors/formats/columnar/arrow_pool.h"
#include "connectors/formats/columnar/record_file.h"

namespace tenon::io {

/// Reads one row group in batches that are bounded in bytes.
///
/// libparquet takes a number of rows, and the footer does not tell how large those will be: a
/// dictionary or a run may expand a thousandfold, and wide rows may follow narrow ones. So a batch
/// that grows too large is given up, and the group is read again in smaller ones.
class GroupReader {
 public:
  /// All that is passed by reference must outlive the reader. `leaves` are Parquet's columns.
  GroupReader(parquet::arrow::FileReader& file, ArrowPool& pool, const Selection& selection,
              const std::vector<int>& leaves, int group);

  /// Null at the end.
  std::shared_ptr<arrow::RecordBatch> next();

 private:
  std::shared_ptr<arrow::RecordBatch> try_next();
  std::shared_ptr<arrow::RecordBatch> read_batch();
  int64_t ceiling() const;

  parquet::arrow::FileReader& file_;
  ArrowPool& pool_;
  const Selection& selection_;
  const std::vector<int>& leaves_;
  int group_;
  /// Of all its pages, once they are decompressed.
  int64_t page_bytes_;
  int64_t most_rows_;
  int64_t batch_rows_;
  size_t restarts_ = 0;

  std::unique_ptr<arrow::RecordBatchReader> batches_;
  /// Since the last restart, and in all.
  int64_t rows_read_ = 0;
  int64_t rows_given_ = 0;
};

}  // namespace tenon::io
