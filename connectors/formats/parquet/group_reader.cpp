#include "connectors/formats/parquet/group_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/util/byte_size.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "common/error.h"
#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {
namespace {

/// However well a value was packed, it takes about this much in a batch.
constexpr int64_t kValueBytes = 8;
/// How many times its portion a batch may take, while its buffers double, before it is given up.
constexpr uint64_t kMostPortions = 8;
/// A page is held compressed and not, and a dictionary also decoded and copied.
constexpr uint64_t kPageCopies = 4;
/// The buffers of a column, however few its rows.
constexpr uint64_t kColumnBytes = uint64_t{256} << 10;
constexpr int64_t kCutByRestart = 8;
/// After these, batches no longer grow again, so that restarts come to an end.
constexpr size_t kFreeRestarts = 8;

}  // namespace

GroupReader::GroupReader(parquet::arrow::FileReader& file, ArrowPool& pool,
                         const Selection& selection, const std::vector<int>& leaves, int group)
    : file_(file), pool_(pool), selection_(selection), leaves_(leaves), group_(group) {
  const auto facts = file.parquet_reader()->metadata()->RowGroup(group);
  page_bytes_ = std::clamp<int64_t>(facts->total_byte_size(), 0, INT32_MAX);
  const int64_t row_bytes =
      std::max({facts->total_byte_size() / std::max<int64_t>(facts->num_rows(), 1),
                kValueBytes * std::ssize(leaves), int64_t{1}});
  most_rows_ = std::clamp<size_t>(selection.batch.bytes() / row_bytes, 1, selection.rows);
  batch_rows_ = most_rows_;
}

std::shared_ptr<arrow::RecordBatch> GroupReader::next() {
  while (true) {
    try {
      return try_next();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Limit || batch_rows_ == 1) {
        throw;
      }
    }
    batches_.reset();
    rows_read_ = 0;
    batch_rows_ = std::max<int64_t>(batch_rows_ / kCutByRestart, 1);
    ++restarts_;
  }
}

/// Passes over the rows that were given before a restart.
std::shared_ptr<arrow::RecordBatch> GroupReader::try_next() {
  while (const std::shared_ptr<arrow::RecordBatch> batch = read_batch()) {
    const int64_t known = rows_given_ - rows_read_;
    rows_read_ += batch->num_rows();
    if (batch_rows_ < most_rows_ && restarts_ < kFreeRestarts &&
        std::cmp_less(2 * arrow::util::TotalBufferSize(*batch), selection_.batch.bytes())) {
      batch_rows_ = std::min(2 * batch_rows_, most_rows_);
    }
    if (rows_read_ > rows_given_) {
      rows_given_ = rows_read_;
      return known > 0 ? batch->Slice(known) : batch;
    }
  }
  return nullptr;
}

std::shared_ptr<arrow::RecordBatch> GroupReader::read_batch() {
  std::shared_ptr<arrow::RecordBatch> batch;
  file_.set_batch_size(batch_rows_);
  pool_.set_ceiling(batch_rows_ > 1 ? ceiling() : INT64_MAX);
  pool_.failure().rethrow_after([&] {
    if (!batches_) {
      batches_ = take(file_.GetRecordBatchReader({group_}, leaves_));
    }
    batch = take(batches_->Next());
  });
  pool_.set_ceiling(INT64_MAX);
  return batch;
}

/// Half of the room is left to the join and the writer.
int64_t GroupReader::ceiling() const {
  const uint64_t expected = (kMostPortions * selection_.batch.bytes()) +
                            (kPageCopies * page_bytes_) + (kColumnBytes * leaves_.size());
  return pool_.bytes_allocated() + std::min(expected, selection_.batch.account.room() / 2);
}

}  // namespace tenon::io
