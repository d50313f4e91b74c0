#include "runtime/summary/sorter.h"

#include "common/prefetch.h"
#include "runtime/exec/cancellation.h"
#include "runtime/summary/columns.h"

namespace tenon::runtime {
namespace {

/// Of the rows that are encoded, or decoded, at once.
constexpr size_t kSortedPartBytes = size_t{1} << 20;

}  // namespace

Sorter::Sorter(const SortCode& code, Workspace& workspace)
    : code_(code), workspace_(workspace), most_(code.most.value_or(UINT64_MAX)), held_(workspace) {
  for (const size_t column : code.passed) {
    passed_.push_back(code.inputs[column].type.storage());
  }
}

void Sorter::take(const Batch& rows) {
  const size_t frame_rows = workspace_.options().thresholds.frame_rows;
  for (size_t begin = 0, count = 0; begin < rows.rows && most_ > 0; begin += count) {
    count = rows_within(rows, begin, frame_rows, kSortedPartBytes);
    take_part(rows.slice(begin, count));
    if (workspace_.is_full(held_.bytes_held() + (2 * held_.rows() * sizeof(OrderedRecord)))) {
      write_run();
    } else if (held_.rows() / 2 > most_ && held_.rows() >= frame_rows) {
      keep_the_first();
    }
  }
}

void Sorter::take_part(const Batch& rows) {
  Batch keyed = with_columns(rows, code_.passed);
  const Column keys = sort_keys(rows, code_.inputs, code_.order);
  keyed.columns.insert(keyed.columns.begin(), keys);
  if (!cutoff_) {
    held_.append(keyed);
    return;
  }
  std::vector<uint32_t> early;
  for (uint32_t row = 0; row < rows.rows; ++row) {
    if (keys.bytes_at(row) < *cutoff_) {
      early.push_back(row);
    }
  }
  if (!early.empty()) {
    held_.append(copy_of_rows(keyed, early));
  }
}

RecordLog Sorter::sorted_copy(bool in_file) {
  constexpr size_t kAhead = 16;
  const Counted<OrderedRecord> ordered = order_records(held_, workspace_);
  RecordLog copy(workspace_);
  if (in_file) {
    copy.spill();
  }
  for (size_t index = 0; index < ordered.size() && index < most_; ++index) {
    prefetch(ordered[std::min(index + kAhead, ordered.size() - 1)].record);
    copy.append(record_at(ordered[index].record));
  }
  if (ordered.size() >= most_) {
    cutoff_ = key_of_record(ordered[most_ - 1].record);
  }
  copy.close();
  return copy;
}

void Sorter::keep_the_first() {
  held_ = sorted_copy(false);
}

void Sorter::write_run() {
  runs_.push_back(sorted_copy(true));
  levels_.push_back(0);
  held_ = RecordLog(workspace_);
  const size_t width = std::max<size_t>(workspace_.options().thresholds.merged_runs, 2);
  while (runs_.size() >= width && levels_[runs_.size() - width] == levels_.back()) {
    merge_last_runs(width);
  }
}

void Sorter::merge_last_runs(size_t count) {
  RecordLog merged(workspace_);
  merged.spill();
  RecordMerger merger{std::span(runs_).last(count)};
  for (const char* record = nullptr;
       merged.rows() < most_ && (record = merger.next()) != nullptr;) {
    merged.append(record_at(record));
    if (merged.rows() % kFrame == 0) {
      check_cancelled(workspace_.options());
    }
  }
  merged.close();
  runs_.erase(runs_.end() - static_cast<ptrdiff_t>(count), runs_.end());
  runs_.push_back(std::move(merged));
  levels_.resize(runs_.size());
  ++levels_.back();
}

void Sorter::start_giving() {
  is_giving_ = true;
  if (runs_.empty()) {
    ordered_ = order_records(held_, workspace_);
    return;
  }
  if (held_.rows() > 0) {
    write_run();
  }
  merger_.emplace(runs_);
}

const char* Sorter::next_record() {
  constexpr size_t kAhead = 16;
  if (given_ == most_ || (!merger_ && given_ == ordered_.size())) {
    return nullptr;
  }
  if (merger_) {
    const char* const record = merger_->next();
    given_ += record != nullptr ? 1 : 0;
    return record;
  }
  prefetch(ordered_[std::min(given_ + kAhead, ordered_.size() - 1)].record);
  return ordered_[given_++].record;
}

std::optional<Batch> Sorter::next() {
  if (!is_giving_) {
    start_giving();
  }
  std::vector<const char*> records;
  // A record of a file does not stay where it is.
  Arena copies;
  const size_t most_rows = workspace_.batch_rows();
  for (size_t bytes = 0; records.size() < most_rows && bytes < kSortedPartBytes;) {
    const char* const record = next_record();
    if (record == nullptr) {
      break;
    }
    bytes += record_at(record).size();
    records.push_back(merger_ ? copies.copy(record_at(record)).data() : record);
  }
  return records.empty() ? std::nullopt : std::optional(decode_records(records, passed_, true));
}

void Sorter::restore(CheckpointReader& reader) {
  std::vector<Storage> columns = passed_;
  columns.insert(columns.begin(), Storage::Bytes);
  held_.restore(reader, columns);
}

}  // namespace tenon::runtime
