#include "runtime/direct_call.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "runtime/engine_state.h"
#include "runtime/exec/gather.h"

namespace tenon::runtime {
namespace {

bool breaks_rules(const RowRules& rules, const Batch& rows) {
  const auto has_null = [&](size_t column) { return rows.columns[column].valid != nullptr; };
  return std::ranges::any_of(rules.not_null, has_null) ||
         std::ranges::any_of(rules.primary_key, has_null);
}

}  // namespace

struct DirectCall::Parts {
  Parts(const std::shared_ptr<const Wiring>& current, const Options& options)
      : wiring(current),
        tables(current->program.tables),
        route(current->program.code->routes.front()),
        executor(route.pipeline, tables, options, ledger),
        computed(route.computed * sizeof(ValueArray)) {
    ledger.counters.resize(tables.tables.size());
    projection->values = computed.data<ValueArray>();
  }

  /// Computes the select list of the first tuples, and says of how many, or 0 if one stops.
  uint32_t project(const Frame& frame) {
    if (route.project == nullptr) {
      return frame.count;
    }
    projection.forget_strings();
    const Status status = route.project(&projection.begin(executor.inputs(), frame));
    return projection.stop_for(status, frame) ? 0 : projection->position;
  }

  std::optional<Datum> value_of(const OutputCode& output, const Batch& rows, const Frame& frame,
                                uint32_t tuple) const {
    if (output.from == OutputCode::From::Driving) {
      return rows.columns[output.index].datum_at(frame.ids[0][tuple]);
    }
    if (output.from == OutputCode::From::Computed) {
      return datum_in(computed.data<ValueArray>()[output.index], output.storage, tuple);
    }
    const RowStore& stored = tables.tables[output.side]->rows();
    return stored.layout().datum_of(stored.at(frame.ids[output.side + 1][tuple]), output.index,
                                    stored.origin());
  }

  /// Held only during a call, so that a table that was replaced can go.
  std::weak_ptr<const Wiring> wiring;
  const TableSet& tables;
  const RouteCode& route;
  Ledger ledger;
  Executor executor;
  KernelCall projection;
  Buffer computed;
};

DirectCall::DirectCall(const Engine& engine) : engine_(engine.state()) {}
DirectCall::~DirectCall() = default;

bool DirectCall::run(const Batch& rows, Receiver& receiver) {
  if (engine_.is_ordered || engine_.has_limits || engine_.sequel || engine_.options.on_miss ||
      rows.rows == 0 || rows.rows > engine_.options.thresholds.frame_rows ||
      breaks_rules(engine_.spec.ports[0].rules, rows)) {
    return false;
  }
  engine_.check_usable();
  std::shared_lock<StateLock> streams;
  if (engine_.has_streams) {
    streams = std::shared_lock(engine_.lock);
    if (!engine_.driving_heard || !engine_.streams.gate().is_open() ||
        !engine_.streams.listens_to(0)) {
      return false;
    }
  }
  const AccountScope scope(engine_.work);
  std::shared_ptr<const Wiring> wiring = parts_ != nullptr ? parts_->wiring.lock() : nullptr;
  if (wiring.get() != engine_.wiring_in_use.load()) {
    wiring = engine_.current_wiring();
    parts_ = std::make_unique<Parts>(wiring, engine_.options);
  }
  return run_parts(rows, receiver);
}

bool DirectCall::run_parts(const Batch& rows, Receiver& receiver) {
  Parts& parts = *parts_;
  const std::vector<OutputCode>& outputs = parts.route.outputs;
  std::ranges::fill(parts.ledger.counters, ProbeCounters{});
  parts.executor.start(rows, 0, rows.rows, nullptr, engine_.options.thresholds.frame_bytes);
  size_t rows_out = 0;
  while (Frame* frame = parts.executor.next()) {
    const uint32_t count = parts.project(*frame);
    if (count == 0) {
      return false;
    }
    for (uint32_t tuple = 0; tuple < count; ++tuple) {
      for (size_t column = 0; column < outputs.size(); ++column) {
        receiver.take(column, parts.value_of(outputs[column], rows, *frame, tuple));
      }
    }
    frame->drop(count);
    rows_out += count;
  }
  if (parts.executor.stop()) {
    return false;
  }
  const std::scoped_lock guard(engine_.totals_lock);
  engine_.totals.rows_in += rows.rows;
  engine_.totals.rows_out += rows_out;
  for (size_t side = 0; side < parts.ledger.counters.size(); ++side) {
    engine_.totals.joins[side].add(parts.ledger.counters[side]);
  }
  return true;
}

}  // namespace tenon::runtime
