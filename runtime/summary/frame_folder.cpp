#include "runtime/summary/frame_folder.h"

#include <numeric>

#include "runtime/exec/cancellation.h"

namespace tenon::runtime {

FrameFolder::FrameFolder(const Partitions& partitions, const WindowCallCode& call,
                         const Options& options)
    : call_(call), options_(options), rows_(partitions.rows()), columns_(input_.view(rows_)) {
  if (call.distinct) {
    number_values(partitions);
  }
  start_over(0);
}

void FrameFolder::number_values(const Partitions& partitions) {
  std::vector<SortColumn> arguments;
  std::ranges::transform(call_.arguments, std::back_inserter(arguments),
                         [](size_t column) { return SortColumn{column}; });
  const Column keys = sort_keys(rows_, partitions.code().sort.inputs, arguments);
  Counted<uint32_t> ordered(rows_.rows, Account::current());
  std::iota(ordered.begin(), ordered.end(), 0);
  std::ranges::sort(ordered, {}, [&](uint32_t row) { return keys.bytes_at(row); });
  values_.resize(rows_.rows);
  for (size_t index = 0; index < ordered.size(); ++index) {
    if (index == 0 || keys.bytes_at(ordered[index]) != keys.bytes_at(ordered[index - 1])) {
      counted_in_.push_back(0);
    }
    values_[ordered[index]] = counted_in_.size() - 1;
  }
}

void FrameFolder::start_over(size_t suffixes) {
  const size_t bytes = (kFirstSuffix + suffixes) * call_.stride;
  states_.reserve(bytes, 0);
  std::memset(states_.data(), 0, bytes);
  context_.arena.clear();
  running_ = suffixes_ = {};
  ++starts_;
}

bool FrameFolder::counts(size_t row) {
  return (!call_.filter || is_true_at(rows_.columns[*call_.filter], row)) &&
         (!call_.distinct || std::exchange(counted_in_[values_[row]], starts_) != starts_);
}

void FrameFolder::run(FoldKernel kernel, uint32_t source, uint32_t target) {
  sources_.push_back(source);
  targets_.push_back(target);
  if (sources_.size() == kFrame) {
    check_cancelled(options_);
    flush(kernel);
  }
}

void FrameFolder::flush(FoldKernel kernel) {
  FoldCall call{columns_,        sources_.data(),
                targets_.data(), static_cast<uint32_t>(sources_.size()),
                states_.data(),  &context_};
  run_kernel(kernel, call);
  sources_.clear();
  targets_.clear();
}

void FrameFolder::add_rows(RowRange rows) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    if (counts(row)) {
      run(call_.fold, row, kRunning);
    }
  }
  flush(call_.fold);
}

/// Gives each row of the frame the state of the rows from it to the frame's end.
void FrameFolder::split_at_end(RowRange frame) {
  const size_t count = frame.end - frame.begin;
  start_over(count);
  for (size_t index = 0; index < count; ++index) {
    if (counts(frame.begin + index)) {
      run(call_.fold, frame.begin + index, kFirstSuffix + index);
    }
  }
  flush(call_.fold);
  for (size_t index = count; index > 1; --index) {
    run(call_.merge, kFirstSuffix + index - 1, kFirstSuffix + index - 2);
  }
  flush(call_.merge);
  suffixes_ = frame;
  running_ = {frame.end, frame.end};
}

FrameFolder::State FrameFolder::fold(RowRange frame) {
  constexpr size_t kWidestRefolded = 16;
  const auto begins_in_suffixes = [&] {
    return frame.begin >= suffixes_.begin && frame.begin < suffixes_.end;
  };
  if (frame.end < running_.end || (frame.begin != running_.begin && !begins_in_suffixes())) {
    if (call_.merge != nullptr && frame.end - frame.begin > kWidestRefolded) {
      split_at_end(frame);
    } else {
      start_over(0);
      running_ = {frame.begin, frame.begin};
    }
  }
  add_rows({std::exchange(running_.end, frame.end), frame.end});
  if (!begins_in_suffixes()) {
    return kRunning;
  }
  std::memset(state(kMerged), 0, call_.stride);
  run(call_.merge, kFirstSuffix + frame.begin - suffixes_.begin, kMerged);
  run(call_.merge, kRunning, kMerged);
  flush(call_.merge);
  return kMerged;
}

std::optional<Datum> FrameFolder::result_for(const Frames::Parts& frame) {
  if (std::exchange(last_frame_, frame) == frame) {
    return last_result_;
  }
  State folded = kRunning;
  if (call_.frame.exclusion == FrameExclusion::Nothing) {
    folded = fold(frame[0]);
  } else {
    start_over(0);
    std::ranges::for_each(frame, [this](RowRange part) { add_rows(part); });
  }
  return last_result_ = call_.result.finish(state(folded));
}

}  // namespace tenon::runtime
