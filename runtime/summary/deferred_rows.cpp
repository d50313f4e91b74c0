#include "runtime/summary/deferred_rows.h"

#include <ranges>

#include "runtime/abi/frame.h"

namespace tenon::runtime {
namespace {

/// Once states keep this much, their groups are given before more are folded.
constexpr size_t kMostKeptBytes = size_t{1} << 20;

}  // namespace

DeferredRows::DeferredRows(const DeferredCode& code, Workspace& workspace)
    : code_(code), context_{Arena(workspace.account())} {
  if (code.distinct) {
    distinct_.emplace(*code.distinct, workspace);
  }
  if (code.sort) {
    sorter_.emplace(*code.sort, workspace);
  }
}

void DeferredRows::take(const Batch& rows, const uint32_t* groups, std::span<const uint32_t> kept) {
  Batch own = with_columns(rows, code_.columns);
  own.columns.insert(own.columns.begin(), column_over(Storage::Int32, groups));
  std::vector<uint32_t> passing;
  std::ranges::copy_if(kept, std::back_inserter(passing), [&](uint32_t row) {
    return !code_.filter || is_true_at(rows.columns[*code_.filter], row);
  });
  if (passing.size() < rows.rows) {
    own = copy_of_rows(own, passing);
  }
  distinct_ ? distinct_->take(own) : sorter_->take(own);
}

void DeferredRows::fold_rows(const GroupTable& table, const Batch& rows) {
  std::array<uint32_t, kFrame> groups;
  for (size_t begin = 0; begin < rows.rows; begin += kFrame) {
    const Batch frame = rows.slice(begin, std::min<size_t>(kFrame, rows.rows - begin));
    std::memcpy(groups.data(), frame.columns[0].values, frame.rows * sizeof(uint32_t));
    if (std::ranges::max(std::span(groups).first(frame.rows)) >= table.size()) {
      throw damaged_checkpoint("a row of an open window has no group");
    }
    FoldCall call{input_.view(frame), kInOrder.data(),
                  groups.data(),      static_cast<uint32_t>(frame.rows),
                  table.row(0),       &context_};
    run_kernel(code_.fold, call);
  }
}

size_t DeferredRows::fold(const GroupTable& table, size_t begin, size_t end) {
  for (std::optional<Batch> rows; distinct_ && (rows = distinct_->next());) {
    sorter_ ? sorter_->take(*rows) : fold_rows(table, *rows);
  }
  distinct_.reset();
  if (!sorter_ || whole_ > begin) {
    return sorter_ ? std::min(end, whole_) : end;
  }
  context_.arena.clear();
  whole_ = end;
  while (ahead_.rows > 0 || (ahead_ = sorter_->next().value_or(Batch())).rows > 0) {
    const auto numbers = std::views::iota(size_t{0}, ahead_.rows);
    const auto group_at = [&](size_t row) { return ahead_.columns[0].at<uint32_t>(row); };
    const size_t count = std::ranges::lower_bound(numbers, whole_, {}, group_at) - numbers.begin();
    fold_rows(table, ahead_.slice(0, count));
    if (count < ahead_.rows) {
      ahead_ = ahead_.slice(count, ahead_.rows - count);
      break;
    }
    if (context_.arena.bytes_used() > kMostKeptBytes) {
      whole_ = group_at(count - 1) + 1;
    }
    ahead_ = {};
  }
  return whole_;
}

void DeferredRows::save(CheckpointWriter& writer) const {
  distinct_ ? distinct_->save(writer) : sorter_->save(writer);
}

void DeferredRows::restore(CheckpointReader& reader) {
  distinct_ ? distinct_->restore(reader) : sorter_->restore(reader);
}

}  // namespace tenon::runtime
