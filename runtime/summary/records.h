#pragma once

#include <span>

#include "runtime/abi/row_layout.h"
#include "runtime/checkpoint/container.h"
#include "runtime/summary/collector.h"

/// Rows as records, in which they are sorted, spilled and saved.
///
/// A record is its size in 4 bytes, and then for each column a byte of validity and the value. A
/// value of Bytes has its size before it, in 4 bytes. Checkpoints hold records.
namespace tenon::runtime {

inline std::string_view record_at(const char* start) {
  return {start, load<uint32_t>(start)};
}

/// The first column of a record, which must be of Bytes.
inline std::string_view key_of_record(const char* record) {
  constexpr size_t kSizeAt = sizeof(uint32_t) + 1;
  return {record + kSizeAt + sizeof(uint32_t), load<uint32_t>(record + kSizeAt)};
}

std::vector<Storage> storages_of(const Schema& columns);

/// A column of Bytes that holds the record of each row.
Column encode_records(const Batch& rows);

/// The records without their first column, if `skips_key`.
Batch decode_records(std::span<const char* const> records, std::span<const Storage> columns,
                     bool skips_key = false);

/// Records in the order in which they were added, in blocks of memory, or else in a file.
class RecordLog {
 public:
  explicit RecordLog(Workspace& workspace) : workspace_(&workspace) {}

  void append(const Batch& rows);
  void append(std::string_view record) { std::ranges::copy(record, extend(record.size())); }
  /// Moves the blocks to a file, and all later ones as they fill.
  void spill();
  /// Says that no more is to come, so that a log which has spilled holds no memory.
  void close();

  bool has_spilled() const { return file_ != nullptr; }
  size_t rows() const { return rows_; }
  size_t bytes_held() const { return held_; }

  /// These two are for a log that has not spilled. Its records have `columns`.
  void save(CheckpointWriter& writer) const;
  void restore(CheckpointReader& reader, std::span<const Storage> columns);

  class Reader {
   public:
    /// The log must be closed.
    explicit Reader(const RecordLog& log)
        : log_(&log), buffer_(log.workspace_->work_account(), 0) {}

    /// Null at the end. A record of a log that has spilled lasts until the next is asked for.
    const char* next_record();
    /// The next records, as far as they lie in one block.
    std::optional<Batch> next_batch(std::span<const Storage> columns);

   private:
    bool find_block();

    const RecordLog* log_;
    size_t next_block_ = 0;
    uint64_t offset_ = 0;
    std::string_view rest_;
    Buffer buffer_;
  };

 private:
  struct Block {
    Buffer memory;
    size_t size = 0;
  };

  /// Room for one record.
  char* extend(size_t bytes);
  bool has_room(size_t bytes) const;
  void write_blocks();

  Workspace* workspace_;
  std::vector<Block> blocks_;
  std::unique_ptr<SpillFile> file_;
  /// The sizes of the blocks in the file.
  std::vector<uint32_t> written_;
  size_t rows_ = 0;
  size_t held_ = 0;
};

/// Keeps rows, to give them any number of times.
class Spool {
 public:
  Spool(Workspace& workspace, std::vector<Storage> columns)
      : workspace_(workspace), columns_(std::move(columns)), log_(workspace) {}

  void take(const Batch& rows);
  /// After the last `take`.
  RecordLog::Reader reader() {
    log_.close();
    return RecordLog::Reader(log_);
  }
  std::optional<Batch> next(RecordLog::Reader& reader) const { return reader.next_batch(columns_); }

 private:
  Workspace& workspace_;
  std::vector<Storage> columns_;
  RecordLog log_;
};

}  // namespace tenon::runtime
