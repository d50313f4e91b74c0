#include "runtime/summary/records.h"

#include <numeric>

#include "common/invariant.h"
#include "runtime/summary/columns.h"

namespace tenon::runtime {
namespace {

constexpr size_t kFirstBlockBytes = 1024;
constexpr size_t kHeldBlockBytes = size_t{256} << 10;
/// Many files are read, or written, at once.
constexpr size_t kFileBlockBytes = size_t{64} << 10;

std::vector<size_t> record_sizes(const Batch& rows) {
  size_t fixed = sizeof(uint32_t);
  for (const Column& column : rows.columns) {
    fixed += 1 + (column.storage == Storage::Bytes ? sizeof(uint32_t) : size_of(column.storage));
  }
  std::vector<size_t> sizes(rows.rows, fixed);
  for (const Column& column : rows.columns) {
    for (size_t row = 0; column.storage == Storage::Bytes && row < rows.rows; ++row) {
      sizes[row] += column.bytes_at(row).size();
    }
  }
  return sizes;
}

/// Writes the column from row `begin` on at each cursor, and moves that past it.
void encode_column(const Column& column, size_t begin, std::span<char*> cursors) {
  const auto start = [&](size_t index, size_t bytes) {
    char* const cursor = std::exchange(cursors[index], cursors[index] + 1 + bytes);
    *cursor = column.is_null(begin + index) ? 0 : 1;
    return cursor + 1;
  };
  if (column.storage == Storage::Bytes) {
    for (size_t index = 0; index < cursors.size(); ++index) {
      const std::string_view text = column.bytes_at(begin + index);
      char* const value = start(index, sizeof(uint32_t) + text.size());
      store(value, static_cast<uint32_t>(text.size()));
      std::ranges::copy(text, value + sizeof(uint32_t));
    }
    return;
  }
  with_width(column.storage, [&](auto width) {
    for (size_t index = 0; index < cursors.size(); ++index) {
      std::memcpy(start(index, width), column.values + ((begin + index) * width), width);
    }
  });
}

Column decode_column(Storage storage, std::span<const char*> cursors) {
  ColumnBuilder column(storage);
  column.reserve(cursors.size());
  std::vector<uint8_t> valid(cursors.size());
  if (storage == Storage::Bytes) {
    for (size_t row = 0; row < cursors.size(); ++row) {
      const std::string_view text(cursors[row] + 1 + sizeof(uint32_t),
                                  load<uint32_t>(cursors[row] + 1));
      valid[row] = *std::exchange(cursors[row], text.data() + text.size());
      column.append_bytes(text);
    }
  } else {
    with_width(storage, [&, values = column.extend(cursors.size())](auto width) {
      for (size_t row = 0; row < cursors.size(); ++row) {
        std::memcpy(values + (row * width), cursors[row] + 1, width);
        valid[row] = *std::exchange(cursors[row], cursors[row] + 1 + width);
      }
    });
  }
  if (std::ranges::contains(valid, 0)) {
    std::ranges::copy(valid, column.validity_of_last(valid.size()));
  }
  return column.finish();
}

bool is_whole_record(std::string_view record, std::span<const Storage> columns) {
  size_t size = sizeof(uint32_t);
  for (const Storage storage : columns) {
    size += 1 + (storage == Storage::Bytes ? sizeof(uint32_t) : size_of(storage));
    if (storage == Storage::Bytes && size <= record.size()) {
      size += load<uint32_t>(record.data() + size - sizeof(uint32_t));
    }
  }
  return size == record.size() && size == load<uint32_t>(&record.front());
}

}  // namespace

std::vector<Storage> storages_of(const Schema& columns) {
  std::vector<Storage> storages;
  std::ranges::transform(columns, std::back_inserter(storages),
                         [](const Field& each) { return each.type.storage(); });
  return storages;
}

Column encode_records(const Batch& rows) {
  const std::vector<size_t> sizes = record_sizes(rows);
  ColumnBuilder records(Storage::Bytes);
  const auto run = records.extend_bytes(rows.rows, std::reduce(sizes.begin(), sizes.end()));
  std::vector<char*> cursors(rows.rows);
  for (size_t row = 0; row < rows.rows; ++row) {
    char* const record = run.values + run.offsets[row];
    store(record, static_cast<uint32_t>(sizes[row]));
    cursors[row] = record + sizeof(uint32_t);
    run.offsets[row + 1] = run.offsets[row] + static_cast<int32_t>(sizes[row]);
  }
  for (const Column& column : rows.columns) {
    encode_column(column, 0, cursors);
  }
  return records.finish();
}

Batch decode_records(std::span<const char* const> records, std::span<const Storage> columns,
                     bool skips_key) {
  std::vector<const char*> cursors(records.size());
  std::ranges::transform(records, cursors.begin(), [&](const char* record) {
    return skips_key ? key_of_record(record).data() + key_of_record(record).size()
                     : record + sizeof(uint32_t);
  });
  Batch batch{.rows = records.size()};
  for (const Storage storage : columns) {
    batch.columns.push_back(decode_column(storage, cursors));
  }
  return batch;
}

bool RecordLog::has_room(size_t bytes) const {
  return !blocks_.empty() && blocks_.back().size + bytes <= blocks_.back().memory.capacity();
}

char* RecordLog::extend(size_t bytes) {
  if (bytes > INT32_MAX) {
    throw Error(ErrorKind::Limit, "a row to be sorted or kept holds more than 2 GiB");
  }
  if (!has_room(bytes)) {
    write_blocks();
    const size_t usual =
        file_ ? kFileBlockBytes : std::clamp(held_, kFirstBlockBytes, kHeldBlockBytes);
    Buffer memory(file_ ? workspace_->work_account() : workspace_->account(),
                  std::max(bytes, usual - Buffer::kSlack));
    held_ += memory.capacity();
    blocks_.push_back({std::move(memory)});
  }
  ++rows_;
  Block& block = blocks_.back();
  return block.memory.data() + std::exchange(block.size, block.size + bytes);
}

/// The records of one block are written together, a column at a time.
void RecordLog::append(const Batch& rows) {
  const std::vector<size_t> sizes = record_sizes(rows);
  std::vector<char*> cursors;
  for (size_t begin = 0; begin < rows.rows; begin += cursors.size()) {
    cursors.clear();
    for (size_t row = begin; row < rows.rows && (row == begin || has_room(sizes[row])); ++row) {
      char* const record = extend(sizes[row]);
      store(record, static_cast<uint32_t>(sizes[row]));
      cursors.push_back(record + sizeof(uint32_t));
    }
    for (const Column& column : rows.columns) {
      encode_column(column, begin, cursors);
    }
  }
}

void RecordLog::write_blocks() {
  if (file_ == nullptr) {
    return;
  }
  for (const Block& block : std::exchange(blocks_, {})) {
    file_->append({block.memory.data(), block.size});
    written_.push_back(block.size);
    workspace_->spilled_bytes += block.size;
  }
  held_ = 0;
}

void RecordLog::spill() {
  if (file_ == nullptr) {
    file_ = workspace_->options().open_spill_file();
    write_blocks();
  }
}

void RecordLog::close() {
  write_blocks();
}

void RecordLog::save(CheckpointWriter& writer) const {
  invariant(!has_spilled(), "what is saved has not spilled");
  writer.number<uint64_t>(rows_);
  Reader reader(*this);
  while (const char* const record = reader.next_record()) {
    writer.text(record_at(record));
  }
}

void RecordLog::restore(CheckpointReader& reader, std::span<const Storage> columns) {
  for (auto count = reader.number<uint64_t>(); count > 0; --count) {
    const std::string record = reader.text();
    if (!is_whole_record(record, columns)) {
      throw damaged_checkpoint("a row of an open window has other columns");
    }
    append(record);
  }
}

bool RecordLog::Reader::find_block() {
  if (!rest_.empty()) {
    return true;
  }
  if (next_block_ < log_->written_.size()) {
    const size_t size = log_->written_[next_block_++];
    buffer_.reserve(size, 0);
    log_->file_->read(std::exchange(offset_, offset_ + size), {buffer_.data(), size});
    rest_ = {buffer_.data(), size};
  } else if (next_block_ < log_->blocks_.size()) {
    const Block& block = log_->blocks_[next_block_++];
    rest_ = {block.memory.data(), block.size};
  }
  return !rest_.empty();
}

const char* RecordLog::Reader::next_record() {
  if (!find_block()) {
    return nullptr;
  }
  const char* const record = rest_.data();
  rest_.remove_prefix(record_at(record).size());
  return record;
}

std::optional<Batch> RecordLog::Reader::next_batch(std::span<const Storage> columns) {
  if (!find_block()) {
    return std::nullopt;
  }
  std::vector<const char*> records;
  for (const size_t most = log_->workspace_->batch_rows();
       !rest_.empty() && records.size() < most;) {
    records.push_back(next_record());
  }
  return decode_records(records, columns);
}

void Spool::take(const Batch& rows) {
  if (workspace_.is_full(log_.bytes_held())) {
    log_.spill();
  }
  log_.append(rows);
}

}  // namespace tenon::runtime
