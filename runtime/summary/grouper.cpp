#include "runtime/summary/grouper.h"

#include "runtime/abi/frame.h"
#include "runtime/summary/deferred_rows.h"
#include "runtime/summary/overflow.h"

namespace tenon::runtime {
namespace {

/// Of the rows that are taken, or the keys that are given, at once.
constexpr size_t kGroupedPartBytes = size_t{1} << 20;

}  // namespace

Grouper::Grouper(const GroupCode& code, Workspace& workspace, size_t depth)
    : code_(code),
      workspace_(workspace),
      depth_(depth),
      table_(std::in_place, code, workspace.account()),
      context_{Arena(workspace.account())},
      first_rows_(workspace.account()) {
  for (const DeferredCode& deferred : code.deferred) {
    deferred_.push_back(std::make_unique<DeferredRows>(deferred, workspace));
  }
}

Grouper::~Grouper() = default;

void Grouper::take(const Batch& rows) {
  for (size_t begin = 0, count = 0; begin < rows.rows; begin += count) {
    count = rows_within(rows, begin, workspace_.options().thresholds.frame_rows, kGroupedPartBytes);
    take_frame(rows.slice(begin, count));
    rows_taken_ += count;
  }
}

void Grouper::take_frame(const Batch& rows) {
  const size_t held =
      table_->bytes() + context_.arena.bytes_held() + (first_rows_.capacity() * sizeof(uint64_t));
  if (!overflow_ && table_->size() > 0 && !code_.keys.columns.empty() && workspace_.is_full(held)) {
    overflow_ = std::make_unique<Overflow>(code_, workspace_, depth_);
  }
  std::array<uint64_t, kFrame> hashes;
  std::array<uint32_t, kFrame> groups;
  FoldCall call{.columns = input_.view(rows),
                .rows = kInOrder.data(),
                .groups = groups.data(),
                .count = static_cast<uint32_t>(rows.rows),
                .context = &context_,
                .hashes = hashes.data()};
  table_->find(call, overflow_ == nullptr);
  note_first_rows(rows, {groups.data(), rows.rows});

  std::vector<uint32_t> kept;
  std::vector<uint32_t> kept_groups;
  if (overflow_) {
    std::vector<uint32_t> others;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      (groups[row] == kNoGroup ? others : kept).push_back(row);
    }
    overflow_->take(rows, others, hashes.data(), rows_taken_);
    std::ranges::transform(kept, std::back_inserter(kept_groups),
                           [&](uint32_t row) { return groups[row]; });
    call.rows = kept.data();
    call.groups = kept_groups.data();
    call.count = kept.size();
  }
  if (code_.fold != nullptr) {
    run_kernel(code_.fold, call);
  }
  for (const auto& deferred : deferred_) {
    deferred->take(rows, groups.data(), {call.rows, call.count});
  }
}

void Grouper::note_first_rows(const Batch& rows, std::span<const uint32_t> groups) {
  for (size_t row = 0; depth_ > 0 && row < groups.size(); ++row) {
    if (groups[row] == first_rows_.size()) {
      first_rows_.push_back(rows.columns.back().at<uint64_t>(row));
    }
  }
}

size_t Grouper::end_of_next_batch() {
  const size_t most = std::min<size_t>(table_->size(), groups_given_ + workspace_.batch_rows());
  size_t end = groups_given_;
  for (size_t bytes = 0; end < most && bytes < kGroupedPartBytes; ++end) {
    bytes += table_->text_bytes(end);
  }
  for (const auto& deferred : deferred_) {
    end = deferred->fold(*table_, groups_given_, end);
  }
  return end;
}

Batch Grouper::results_of(size_t begin, size_t end) {
  Batch batch = table_->keys_of(begin, end);
  for (const ResultCode& result : code_.results) {
    ColumnBuilder column(result.type.storage());
    column.reserve(end - begin);
    for (size_t group = begin; group < end; ++group) {
      column.append_datum(result.finish(table_->row(group) + result.offset));
    }
    batch.columns.push_back(column.finish());
  }
  if (depth_ > 0) {
    batch.columns.push_back(column_over(Storage::Int64, first_rows_.data() + begin));
  }
  return batch;
}

std::optional<Batch> Grouper::next() {
  if (table_ && groups_given_ < table_->size()) {
    table_->drop_index();
    const size_t end = end_of_next_batch();
    return results_of(std::exchange(groups_given_, end), end);
  }
  // The groups that overflowed need this room.
  table_.reset();
  deferred_.clear();
  context_.arena = {};
  first_rows_ = Counted<uint64_t>();
  return overflow_ ? overflow_->next() : std::nullopt;
}

}  // namespace tenon::runtime
