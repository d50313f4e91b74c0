#include "runtime/exec/loader.h"

#include <algorithm>

#include <poll.h>

#include "common/parallel.h"
#include "runtime/exec/stopwatch.h"

namespace tenon::runtime {
namespace {

Event wait_for_event(Source& source, const Options& options) {
  constexpr int kPatienceMillis = 20;
  while (true) {
    if (std::optional<Event> event = source.poll()) {
      return std::move(*event);
    }
    if (options.cancelled && options.cancelled()) {
      throw Cancelled{};
    }
    pollfd wake{source.wake_descriptor(), POLLIN, 0};
    poll(&wake, 1, wake.fd < 0 ? 1 : kPatienceMillis);
  }
}

/// Returns how many rows were rejected.
size_t load_rows(const FaultReporter& faults, std::vector<Loader>& loaders) {
  std::vector<SetAside> bad =
      find_invalid_rows(faults.rules, faults.event, 0, faults.event.batch.rows);
  if (!bad.empty() && !faults.rejects()) {
    throw faults.error_for({Status::Invalid, bad.front().row, bad.front().reason});
  }
  for (Loader& loader : loaders) {
    std::ranges::move(loader.add(faults, bad), std::back_inserter(bad));
    std::ranges::stable_sort(bad, {}, &SetAside::row);
  }
  for (const SetAside& row : bad) {
    faults.report(row);
  }
  return bad.size();
}

}  // namespace

Loader::Loader(const std::shared_ptr<const SideCode>& code, const TableSet& tables,
               const Options& options, std::function<void(size_t)> check_size)
    : code_(*code),
      tables_(tables),
      options_(options),
      check_size_(std::move(check_size)),
      table_(std::make_shared<FrozenTable>(code)),
      limits_(limits_for(code->pipeline)) {}

Loader::Lane& Loader::lane(size_t index) {
  while (lanes_.size() <= index) {
    lanes_.push_back({std::make_unique<Executor>(code_.pipeline, tables_, options_)});
  }
  return lanes_[index];
}

void Loader::expect_rest(double share) {
  constexpr double kMostBytesOnAGuess = 1 << 30;
  RowStore& rows = table_->rows_to_fill();
  const double rest = static_cast<double>(rows.size()) * ((1 / share) - 1);
  if (share > 0 && share < 1 && rest * code_.layout.stride < kMostBytesOnAGuess) {
    rows.room(static_cast<size_t>(rest));
  }
}

size_t Loader::bytes() const {
  // The index is yet to come.
  constexpr size_t kLeastIndexBytes = 4;
  size_t bytes = table_->rows().bytes() + (table_->rows().size() * kLeastIndexBytes);
  for (const Lane& lane : lanes_) {
    bytes += lane.strings.bytes_held();
  }
  return bytes;
}

template <typename Place>
std::optional<Stop> Loader::pack(Lane& lane, const Batch& batch, size_t begin, uint32_t count,
                                 Tally& tally, const Place& place) {
  Executor& executor = *lane.executor;
  Call& call = executor.last_call();
  executor.start(batch, begin, count, code_.pipeline.limits == 0 ? nullptr : &limits_);
  while (const Frame* frame = executor.next()) {
    call.packed = place(tally.rows, frame->count);
    executor.finish(code_.pack, *frame);
    table_->rows().copy_strings(call.packed, call.produced, lane.strings);
    tally.rows += call.produced;
    tally.null_keys += call.unmatched;
    tally.common_flags &= call.common_flags;
  }
  return executor.stop();
}

void Loader::commit(const Tally& tally) {
  RowStore& rows = table_->rows_to_fill();
  rows.set_end(rows.end() + tally.rows);
  table_->counters.null_keys_skipped += tally.null_keys;
  table_->note_flags(tally.common_flags);
}

std::optional<Stop> Loader::add_serially(const Batch& batch, size_t begin, size_t end) {
  RowStore& rows = table_->rows_to_fill();
  std::optional<Stop> ahead;
  while (begin < end && !limits_.reached) {
    const uint32_t first = rows.end();
    const auto place = [&](size_t packed, uint32_t count) {
      rows.set_end(first + packed);
      check_size_(bytes());
      return rows.room(count);
    };
    const auto count = static_cast<uint32_t>(std::min<size_t>(end - begin, widest_window_));
    Tally tally;
    std::optional<Stop> stop = pack(lane(0), batch, begin, count, tally, place);
    rows.set_end(first);
    if (stop && stop->status != Status::Limit) {
      // The row may have left some of its tuples, so the window is run again up to it.
      lane(0).executor->rewind();
      end = stop->row;
      ahead = std::move(stop);
      widest_window_ = 16;
    } else {
      commit(tally);
      begin += count;
      widest_window_ = std::min(2 * widest_window_, kFrame);
    }
  }
  return ahead;
}

void Loader::add_in_parallel(const FaultReporter& faults, size_t lanes) {
  const Batch& batch = faults.event.batch;
  RowStore& rows = table_->rows_to_fill();
  const size_t stride = code_.layout.stride;
  char* const room = rows.room(batch.rows);
  const auto share = [&](size_t index) { return batch.rows * index / lanes; };

  lane(lanes - 1);
  std::vector<Tally> tallies(lanes);
  run_lanes(lanes, [&](size_t index) {
    const auto place = [&](size_t packed, uint32_t /*count*/) {
      return room + ((share(index) + packed) * stride);
    };
    Tally tally;
    for (size_t begin = share(index); begin < share(index + 1); begin += kFrame) {
      const auto count = static_cast<uint32_t>(std::min<size_t>(share(index + 1) - begin, kFrame));
      if (const std::optional<Stop> stop = pack(lanes_[index], batch, begin, count, tally, place)) {
        throw faults.error_for(*stop);
      }
    }
    tallies[index] = tally;
  });
  for (size_t index = 0; index < lanes; ++index) {
    // Closes the gaps that filters have left.
    const char* packed = room + (share(index) * stride);
    if (packed != rows.at(rows.end())) {
      std::memmove(rows.at(rows.end()), packed, tallies[index].rows * stride);
    }
    commit(tallies[index]);
  }
}

std::vector<SetAside> Loader::add(const FaultReporter& faults,
                                  const std::vector<SetAside>& invalid) {
  const Stopwatch stopwatch(options_.profile, table_->counters.build_nanos);
  const Batch& batch = faults.event.batch;
  table_->counters.rows_read += batch.rows;
  const size_t lanes = options_.parallelism().lanes_for(batch.rows);
  if (lanes > 1 && code_.pipeline.steps.empty() && !faults.rejects()) {
    add_in_parallel(faults, lanes);
    check_size_(bytes());
    return {};
  }

  if (code_.pipeline.steps.empty()) {
    table_->rows_to_fill().room(batch.rows);
  }
  std::vector<SetAside> rejected;
  auto next_invalid = invalid.begin();
  for (size_t begin = 0; begin < batch.rows && !limits_.reached;) {
    const size_t end = next_invalid == invalid.end() ? batch.rows : next_invalid->row;
    const std::optional<Stop> stop = add_serially(batch, begin, end);
    if (stop && (!faults.rejects() || stop->status == Status::FanOut)) {
      throw faults.error_for(*stop);
    }
    if (stop) {
      rejected.push_back({stop->row, stop->message});
    } else if (next_invalid != invalid.end()) {
      ++next_invalid;
    }
    begin = (stop ? stop->row : end) + 1;
  }
  return rejected;
}

std::shared_ptr<Table> Loader::finish() {
  {
    const Stopwatch stopwatch(options_.profile, table_->counters.build_nanos);
    for (Lane& lane : lanes_) {
      table_->rows_to_fill().adopt(std::move(lane.strings));
    }
    lanes_.clear();
    table_->freeze(options_.parallelism());
  }
  check_size_(table_->bytes());
  return table_;
}

uint64_t load_table(Source& source, const RowRules& rules, const Options& options,
                    std::vector<Loader>& loaders) {
  uint64_t rows = 0;
  uint64_t rejected = 0;
  while (!std::ranges::all_of(loaders, &Loader::has_enough)) {
    const Event event = wait_for_event(source, options);
    const FaultReporter faults{rules, options, event, rows};
    if (event.kind == EventKind::End) {
      break;
    }
    if (event.kind == EventKind::Malformed) {
      faults.report_malformed();
      ++rejected;
    } else if (event.kind == EventKind::Truncate) {
      throw Error(ErrorKind::Input,
                  rules.relation + " is a table, but its input holds a truncation", {},
                  "declare it as a stream, and join table(...) of it");
    } else if (event.kind == EventKind::Rows) {
      rejected += load_rows(faults, loaders);
      for (Loader& loader : loaders) {
        loader.expect_rest(rows == 0 ? source.progress().value_or(1) : 1);
      }
      rows += event.batch.rows;
    }
  }
  return rejected;
}

}  // namespace tenon::runtime
