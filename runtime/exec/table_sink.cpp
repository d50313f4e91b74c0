#include "runtime/exec/table_sink.h"

#include <algorithm>

#include "common/invariant.h"

namespace tenon::runtime {
namespace {

class TableLane final : public SinkLane {
 public:
  TableLane(FrozenTable& table, Arena& strings)
      : table_(table),
        rows_(table.rows_to_fill()),
        strings_(strings),
        longest_strings_(rows_.layout().strings.size()) {}

  void begin(const Task& task) override {
    has_own_place_ = task.place_in_round.has_value();
    first_ = rows_.end() + task.place_in_round.value_or(0);
  }

  std::optional<Stop> consume(const WindowRows& /*window*/, const KernelInputs& inputs,
                              Frame& frame) override {
    if (!has_own_place_) {
      rows_.room(packed_.rows + frame.count, packed_.rows);
    }
    pack_.forget_strings();
    Call& call = pack_.begin(inputs, frame);
    call.packed = rows_.at(first_ + packed_.rows);
    if (std::optional<Stop> stop = pack_.stop_for(table_.code().pack(&call), frame)) {
      return stop;
    }
    rows_.copy_strings(call.packed, call.produced, strings_, longest_strings_);
    packed_ = {packed_.rows + call.produced, packed_.null_keys + call.unmatched,
               packed_.common_flags & call.common_flags};
    frame.drop(call.position);
    return std::nullopt;
  }

  void commit(const WindowRows& /*window*/, const Ledger& /*ledger*/) override {
    committed_ = packed_;
  }
  void undo() override { packed_ = committed_; }

  void combine() override {
    invariant(packed_.rows == committed_.rows && first_ >= rows_.end(),
              "a lane's rows are committed, and lie past those of the table");
    // Closes the gap that the filters of earlier lanes have left.
    if (first_ > rows_.end()) {
      std::memmove(rows_.at(rows_.end()), rows_.at(first_), packed_.rows * rows_.layout().stride);
    }
    rows_.extend(packed_.rows, longest_strings_);
    first_ += packed_.rows;
    table_.counters.null_keys_skipped += packed_.null_keys;
    table_.note_flags(packed_.common_flags);
    packed_ = committed_ = {};
  }

 private:
  struct Tally {
    size_t rows = 0;
    uint64_t null_keys = 0;
    uint64_t common_flags = ~uint64_t{0};
  };

  FrozenTable& table_;
  RowStore& rows_;
  Arena& strings_;
  std::vector<size_t> longest_strings_;
  KernelCall pack_;
  /// Room was made for all its rows, since the table cannot move under the other lanes.
  bool has_own_place_ = false;
  /// Where the rows that have not been combined begin.
  size_t first_ = 0;
  Tally packed_;
  Tally committed_;
};

}  // namespace

TableSink::TableSink(const std::shared_ptr<const SideCode>& code, const Account& account,
                     const Options& options)
    : LoadingSink(*code), table_(std::make_shared<FrozenTable>(code, account)), options_(options) {}

void TableSink::expect(size_t rows) {
  RowStore& store = table_->rows_to_fill();
  if (table_->code().pipeline.steps.empty() && store.has_budget_for(rows)) {
    store.expect(rows);
  }
}

std::unique_ptr<SinkLane> TableSink::new_lane() {
  return std::make_unique<TableLane>(*table_, strings_.emplace_back(table_->rows().account()));
}

/// Without steps, a row of the source gives at most one.
bool TableSink::prepare_lanes(size_t rows) {
  RowStore& store = table_->rows_to_fill();
  // Filters may leave most of the room unused, so it must not be the last.
  if (!table_->code().pipeline.steps.empty() || !store.has_budget_for(2 * rows)) {
    return false;
  }
  store.room(rows);
  return true;
}

void TableSink::finish() {
  for (Arena& arena : strings_) {
    table_->rows_to_fill().adopt(std::move(arena));
  }
  table_->freeze(options_.parallelism(), options_.thresholds.partition_rows);
}

}  // namespace tenon::runtime
