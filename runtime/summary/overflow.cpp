#include "runtime/summary/overflow.h"

#include <numeric>

#include "runtime/abi/fold.h"
#include "runtime/exec/cancellation.h"

namespace tenon::runtime {
namespace {

constexpr int kPartBits = 5;

/// Each depth mixes the hash anew, since all the rows of a part were alike at the one before.
size_t part_of(uint64_t hash, size_t depth) {
  return fold(hash ^ (kHashSeed * (depth + 1)), kHashFactor) & ((1 << kPartBits) - 1);
}

}  // namespace

Overflow::Overflow(const GroupCode& code, Workspace& workspace, size_t depth)
    : code_(code), workspace_(workspace), depth_(depth) {
  for (size_t part = 0; part < size_t{1} << kPartBits; ++part) {
    parts_.emplace_back(workspace);
  }
}

void Overflow::take(Batch batch, std::span<const uint32_t> rows, const uint64_t* hashes,
                    uint64_t first_number) {
  std::vector<uint64_t> numbers(batch.rows);
  if (depth_ == 0) {
    std::iota(numbers.begin(), numbers.end(), first_number);
    batch.columns.push_back(column_over(Storage::Int64, numbers.data()));
  }
  Workspace passing = workspace_.for_work();
  RecordLog records(passing);
  records.append(copy_of_rows(batch, rows));
  RecordLog::Reader reader(records);
  for (const uint32_t row : rows) {
    RecordLog& part = parts_[part_of(hashes[row], depth_)];
    part.spill();
    part.append(record_at(reader.next_record()));
  }
}

std::optional<Batch> Overflow::next_in_any_order() {
  std::vector<Storage> columns = storages_of(code_.inputs);
  columns.push_back(Storage::Int64);
  std::ranges::for_each(parts_, &RecordLog::close);
  while (true) {
    if (std::optional<Batch> groups = current_ ? current_->next() : std::nullopt) {
      return groups;
    }
    current_.reset();
    if (parts_.empty()) {
      return std::nullopt;
    }
    current_ = std::make_unique<Grouper>(code_, workspace_, depth_ + 1);
    RecordLog::Reader reader(parts_.front());
    while (const std::optional<Batch> rows = reader.next_batch(columns)) {
      check_cancelled(workspace_.options());
      current_->take(*rows);
    }
    parts_.pop_front();
  }
}

std::optional<Batch> Overflow::next() {
  if (depth_ > 0) {
    return next_in_any_order();
  }
  if (!sorter_) {
    for (const RowField& key : code_.keys.layout.fields) {
      by_first_row_.inputs.push_back({"key", key.type});
    }
    for (const ResultCode& result : code_.results) {
      by_first_row_.inputs.push_back({"result", result.type});
    }
    by_first_row_.passed.resize(by_first_row_.inputs.size());
    std::iota(by_first_row_.passed.begin(), by_first_row_.passed.end(), 0);
    by_first_row_.order = {{by_first_row_.inputs.size()}};
    by_first_row_.inputs.push_back({"first row", TypeId::BigInt});
    sorter_.emplace(by_first_row_, workspace_);
    while (const std::optional<Batch> groups = next_in_any_order()) {
      sorter_->take(*groups);
    }
  }
  return sorter_->next();
}

}  // namespace tenon::runtime
