#include "runtime/exec/stage.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/invariant.h"
#include "runtime/exec/cancellation.h"
#include "runtime/exec/diagnosis.h"
#include "runtime/exec/selection.h"
#include "runtime/exec/sieve.h"
#include "runtime/exec/stopwatch.h"
#include "runtime/table/changing_table.h"

namespace tenon::runtime {
namespace {

constexpr size_t kParents = 0;
constexpr size_t kMatches = 1;
constexpr size_t kFirstCarried = 2;

}  // namespace

Stage::Stage(const StepCode& code, StageContext& context) : code_(code), context_(context) {
  output_.ids.resize(context.tables.tables.size() + 1 + context.items.size());
  for (size_t list = 0; list < kFirstCarried + code.carried.size(); ++list) {
    lists_.emplace_back((kFrame + 8) * sizeof(uint32_t));
  }
  call_->parents = lists_[kParents].data<uint32_t>();
  call_->matches = lists_[kMatches].data<uint32_t>();
  call_->capacity = context.options.thresholds.frame_rows;
  if (code.kind == StepCode::Kind::Unnest) {
    call_->values = unnester_.emplace(code.unnest).lists();
    context.items[code.unnest.number] = unnester_->items();
  } else if (code.kind == StepCode::Kind::Probe) {
    scratch_ = std::make_unique<ProbeScratch>();
    const Table& table = *context.tables.tables[code.probe.side];
    pager_ = table.pager();
    const bool is_asof = table.access().spread == Spread::Versions;
    keys_ = Buffer((code.probe.keys.size() + (is_asof ? 1 : 0)) * sizeof(ValueArray));
    if (is_asof) {
      cursors_.resize(ProbeScratch::kCursors);
      scratch_->cursors = cursors_.data();
    }
    if (const VersionOrder* order = table.version_order()) {
      scratch_->merge = &merge_.emplace(*order, table.view(), table.code(), table.access().finder);
    }
    call_->scratch = scratch_.get();
    call_->values = keys_.data<ValueArray>();
    call_->range_matches = &range_matches_;
  }
}

void Stage::begin(Frame& input) {
  input_ = &input;
  phase_ = Phase::Fresh;
  stop_.reset();
}

Frame& Stage::advance() {
  if (phase_ == Phase::Fresh) {
    call_.forget_strings();
    call_.begin(context_.inputs, *input_);
  }
  if (code_.kind == StepCode::Kind::Probe) {
    run_probe();
  } else if (code_.kind == StepCode::Kind::Limit) {
    run_limit();
  } else if (code_.kind == StepCode::Kind::Sieve) {
    run_sieve();
  } else if (code_.kind == StepCode::Kind::Unnest) {
    run_unnest();
  } else {
    run_filter();
  }
  if (stop_) {
    stop_->side = code_.probe.side;
  }
  return output_;
}

void Stage::finish_tuples(uint32_t count) {
  invariant(count > 0 || stop_, "a kernel does a tuple or stops");
  input_->drop(count);
  phase_ = stop_ || input_->count == 0 ? Phase::Done : Phase::Fresh;
}

void Stage::run_filter() {
  stop_ = call_.stop_for(code_.kernel(&*call_), *input_);
  if (code_.kind == StepCode::Kind::Await || call_->produced == call_->position) {
    pass_on(0, call_->position);
  } else {
    pass_on_parents(call_->produced);
  }
  finish_tuples(call_->position);
}

void Stage::run_sieve() {
  const std::optional<uint32_t> kept =
      sift(code_.sifted, context_.inputs, *input_, context_.ledger.counters, call_->parents);
  pass_on(0, kept.value_or(input_->count));
  if (kept) {
    output_.ids[0] = call_->parents;
  }
  finish_tuples(input_->count);
}

void Stage::run_limit() {
  uint64_t& seen = context_.limits->seen[code_.limit_index];
  const auto place_of = [&](uint64_t number) {
    return std::min<uint64_t>(number - std::min(number, seen), input_->count);
  };
  invariant(seen <= code_.last, "no tuple has passed a LIMIT that was full");
  const uint32_t first = place_of(code_.first);
  const uint32_t last = place_of(code_.last);
  pass_on(first, last - first);
  seen += last;
  if (seen == code_.last) {
    stop_ = Stop{Status::Limit, input_->ids[0][std::max(last, 1U) - 1]};
  }
  finish_tuples(input_->count);
}

void Stage::run_unnest() {
  if (phase_ == Phase::Fresh) {
    stop_ = call_.stop_for(code_.kernel(&*call_), *input_);
    unnester_->begin(call_->position);
  }
  pass_on_parents(unnester_->next(call_->parents, call_->capacity));
  output_.ids[context_.tables.tables.size() + 1 + code_.unnest.number] = kInOrder.data();
  if (unnester_->is_done()) {
    finish_tuples(call_->position);
  } else {
    phase_ = Phase::Walking;
    check_cancelled(context_.options);
  }
}

void Stage::run_probe() {
  const ProbeCode& probe = code_.probe;
  const Stopwatch stopwatch(context_.options.profile, context_.ledger.counters[probe.side].nanos);
  const uint32_t first = call_->position;
  if (phase_ == Phase::Fresh) {
    find();
  }
  bool has_more = false;
  if (probe.emit == nullptr) {
    keep_single_matches();
  } else {
    has_more = emit();
  }
  if (std::ranges::contains(context_.awaited_sides, probe.side) && stop_at_miss(first)) {
    return;
  }
  if (probe.marks_stored_row || probe.marks_source_row) {
    mark_matches();
  }
  if (probe.diagnosis) {
    diagnose_misses(probe, *call_, first, call_->position, context_.ledger.misses);
  }
  if (has_more) {
    phase_ = Phase::Walking;
    check_cancelled(context_.options);
  } else {
    finish_tuples(call_->position);
  }
}

Pager* Stage::shadow_pager() const {
  const auto& diagnosis = code_.probe.diagnosis;
  return diagnosis && diagnosis->find_filtered != nullptr
             ? context_.tables.tables[diagnosis->shadow]->pager()
             : nullptr;
}

bool Stage::fetch_missed_keys() {
  const uint32_t done = call_->position;
  pager_->note_used({scratch_->heads, done});
  if (count_hits(scratch_->heads, done) == done) {
    return false;
  }
  const std::span missed(
      call_->parents, list_by_head(scratch_->heads, done, false, call_->parents, call_->matches));
  Pager::Fetched fetched = pager_->fetch(call_->values, missed);
  if (Pager* const shadow = shadow_pager()) {
    fetched.ready = shadow->fetch(call_->values, missed.first(fetched.ready)).ready;
  }
  if (fetched.ready == missed.size() && !fetched.has_new_rows) {
    return false;
  }
  // The tuples whose keys had no room wait for the next turn, as after a pause.
  const uint32_t count = fetched.ready < missed.size() ? missed[fetched.ready] : call_->count;
  call_.forget_strings();
  call_.begin(context_.inputs, *input_).count = count;
  return true;
}

/// Later steps are done with every row that this one gave, but an undo needs those that it marked.
void Stage::trim_cache() {
  const Ledger& ledger = context_.ledger;
  if (ledger.marked_rows.empty() || ledger.marked_side != code_.probe.side) {
    pager_->trim();
  } else if (pager_->is_overfull()) {
    // The marks are those of earlier rows, so the window can be run again with fewer.
    throw Error(ErrorKind::Limit, "the keys of a window outgrow the cache of " + code_.probe.alias);
  }
  if (Pager* const shadow = shadow_pager()) {
    shadow->trim();
  }
}

void Stage::find() {
  if (pager_ != nullptr) {
    trim_cache();
  }
  do {
    stop_ = call_.stop_for(code_.probe.find(&*call_), *input_);
  } while (pager_ != nullptr && fetch_missed_keys());
  if (code_.probe.emit != nullptr) {
    call_->count = std::exchange(call_->position, 0);
    // Messages read the keys.
    call_.keep_strings();
  }
}

void Stage::keep_single_matches() {
  const uint32_t count = call_->position;
  const uint32_t hits = count_hits(scratch_->heads, count);
  context_.ledger.counters[code_.probe.side].add({count, count - hits, hits, std::min(hits, 1U)});

  const JoinKind kind = code_.probe.kind;
  const uint32_t*& matches = output_.ids[code_.probe.side + 1];
  if (kind == JoinKind::Left || hits == (kind == JoinKind::Anti ? 0 : count)) {
    pass_on(0, count);
    matches = scratch_->heads;
  } else {
    pass_on_parents(list_by_head(scratch_->heads, count, kind != JoinKind::Anti, call_->parents,
                                 call_->matches));
    matches = call_->matches;
  }
}

bool Stage::emit() {
  call_.forget_strings();
  const uint32_t before = call_->position;
  const Status status = code_.probe.emit(&*call_);
  if (range_matches_.failure) {
    std::rethrow_exception(std::exchange(range_matches_.failure, nullptr));
  }
  context_.ledger.counters[code_.probe.side].add(
      {call_->position - before, call_->unmatched, call_->matched, call_->max_fan_out});
  pass_on_parents(call_->produced);
  output_.ids[code_.probe.side + 1] = call_->matches;

  // It comes before any stop that `find` met.
  if (std::optional<Stop> stop = call_.stop_for(status, *input_)) {
    stop_ = status == Status::FanOut ? fan_out_stop() : std::move(stop);
  }
  return status == Status::Full;
}

bool Stage::stop_at_miss(uint32_t first) {
  for (uint32_t tuple = first; tuple < call_->position; ++tuple) {
    const Verdict verdict = scratch_->verdicts[tuple];
    if (verdict != Verdict::Matched && verdict != Verdict::NullKey) {
      stop_ = Stop{.status = Status::Wait, .row = input_->ids[0][tuple], .awaits_match = true};
      // The window will be run again up to that row.
      output_.count = 0;
      phase_ = Phase::Done;
      return true;
    }
  }
  return false;
}

void Stage::mark_matches() {
  const ProbeCode& probe = code_.probe;
  Ledger& ledger = context_.ledger;
  auto& table = static_cast<ChangingTable&>(*context_.tables.tables[probe.side]);
  ledger.marked_side = probe.side;
  for (uint32_t tuple = 0; tuple < output_.count; ++tuple) {
    if (probe.marks_source_row) {
      ledger.marked_source_rows.set(output_.ids[0][tuple]);
    }
    const uint32_t row = output_.ids[probe.side + 1][tuple];
    if (probe.marks_stored_row && (table.rows().flags(row) & kMarked) == 0) {
      ledger.marked_rows.push_back(row);
      table.mark(row);
    }
  }
}

Stop Stage::fan_out_stop() {
  const ProbeCode& probe = code_.probe;
  std::vector<std::string> names;
  names.reserve(probe.keys.size());
  for (const Field& key : probe.keys) {
    names.push_back(key.name);
  }
  const std::string key =
      names.empty()
          ? ""
          : " for the key " + describe_key(names, keys_of(probe, *call_, call_->position));
  if (probe.is_scalar_subquery) {
    return {Status::FanOut, input_->ids[0][call_->position],
            "a subquery that stands for one value gives more than one row" + key};
  }
  return {Status::FanOut, input_->ids[0][call_->position],
          fmt::format("the join with {} has more matches{} than max_fan_out, which is {}",
                      probe.alias, key, *probe.max_fan_out)};
}

void Stage::pass_on(uint32_t first, uint32_t count) {
  output_.count = count;
  for (const uint32_t slot : code_.carried) {
    output_.ids[slot] = input_->ids[slot] + first;
  }
}

void Stage::pass_on_parents(uint32_t count) {
  output_.count = count;
  const uint32_t* const parents = call_->parents;
  for (size_t index = 0; index < code_.carried.size(); ++index) {
    const uint32_t slot = code_.carried[index];
    const uint32_t* const ids = input_->ids[slot];
    if (ids == kInOrder.data()) {
      output_.ids[slot] = parents;
      continue;
    }
    auto* const list = lists_[kFirstCarried + index].data<uint32_t>();
#pragma GCC unroll 4
    for (uint32_t tuple = 0; tuple < count; ++tuple) {
      list[tuple] = ids[parents[tuple]];
    }
    output_.ids[slot] = list;
  }
}

}  // namespace tenon::runtime
