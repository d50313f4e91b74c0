#include "connectors/files/folder/waiting_rows.h"

#include <algorithm>
#include <utility>

#include "connectors/filesystems/local/spill_file.h"
#include "runtime/summary/records.h"

namespace tenon::io {
namespace {

constexpr size_t kMostHeldBytes = size_t{256} << 20;
/// Short queues are joined, so that each does not cost a system call.
constexpr size_t kSpillWriteBytes = size_t{256} << 10;

}  // namespace

WaitingRows::WaitingRows(const Schema& columns, const Host& host, size_t slice_rows, Portion slice)
    : columns_(runtime::storages_of(columns)),
      slice_rows_(slice_rows),
      slice_(std::move(slice)),
      share_{writing_account(host), std::min(kMostHeldBytes, host.thresholds.spill_bytes)},
      reservation_(share_.account) {}

void WaitingRows::add_queue(size_t overhead) {
  queues_.emplace_back();
  overhead_ += sizeof(Queue) + overhead;
}

void WaitingRows::add(size_t queue, const Column& records, std::span<const uint32_t> rows) {
  Queue& target = queues_[queue];
  held_ -= target.held.capacity();
  for (const uint32_t row : rows) {
    const std::string_view record = records.bytes_at(row);
    target.held.insert(target.held.end(), record.begin(), record.end());
    target.bytes += record.size();
  }
  held_ += target.held.capacity();
}

void WaitingRows::drain(size_t queue, const Take& take) {
  const Queue source = std::exchange(queues_[queue], {});
  held_ -= source.held.capacity();
  overhead_ -= source.spilled.capacity() * sizeof(Extent);
  for (const Extent& extent : source.spilled) {
    const Buffer records(share_.account, extent.size);
    file_->read(extent.offset, {records.data(), extent.size});
    give({records.data(), extent.size}, take);
  }
  give({source.held.data(), source.held.size()}, take);
}

void WaitingRows::give(std::string_view records, const Take& take) const {
  std::vector<const char*> starts;
  while (!records.empty()) {
    const size_t most_bytes = slice_.bytes();
    starts.clear();
    for (size_t bytes = 0; !records.empty() && starts.size() < slice_rows_ && bytes < most_bytes;) {
      const size_t size = runtime::record_at(&records.front()).size();
      starts.push_back(records.data());
      records.remove_prefix(size);
      bytes += size;
    }
    take(runtime::decode_records(starts, columns_));
  }
}

void WaitingRows::settle() {
  if (held_ > share_.bytes()) {
    spill();
  }
  reservation_.resize(held_ + overhead_);
}

void WaitingRows::spill() {
  if (file_ == nullptr) {
    file_ = open_spill_file();
  }
  std::string joined;
  for (const Queue& queue : queues_) {
    const std::string_view records(queue.held.data(), queue.held.size());
    if (joined.size() + records.size() <= kSpillWriteBytes) {
      joined += records;
    } else {
      file_->append(std::exchange(joined, {}));
      file_->append(records);
    }
  }
  file_->append(joined);
  // Only now, so that a full `$TMPDIR` loses no row.
  for (Queue& queue : queues_) {
    if (const size_t size = std::exchange(queue.held, {}).size(); size > 0) {
      overhead_ -= queue.spilled.capacity() * sizeof(Extent);
      queue.spilled.push_back({std::exchange(file_size_, file_size_ + size), size});
      overhead_ += queue.spilled.capacity() * sizeof(Extent);
    }
  }
  held_ = 0;
}

void WaitingRows::clear() {
  queues_.clear();
  file_.reset();
  held_ = overhead_ = file_size_ = 0;
  reservation_.resize(0);
}

}  // namespace tenon::io
