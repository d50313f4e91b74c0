#pragma once

#include <deque>
#include <memory>

#include "runtime/exec/sink.h"
#include "runtime/table/frozen_table.h"

namespace tenon::runtime {

/// Builds a side from the rows of a table. Lanes pack their rows in place, past the table's end.
class TableSink final : public Sink {
 public:
  TableSink(const std::shared_ptr<const SideCode>& code, const Account& account,
            const Options& options);

  Pipeline pipeline() { return {table_->code().pipeline, *this, &limits_}; }
  /// It can be probed after `finish`.
  const std::shared_ptr<FrozenTable>& table() const { return table_; }
  /// Says that about this many rows of the source are to come, so that the table need not move.
  void expect(size_t rows);

  std::unique_ptr<SinkLane> new_lane() override;
  bool wants_rows() const override { return !limits_.reached; }
  bool prepare_lanes(size_t rows) override;
  void finish() override;

 private:
  std::shared_ptr<FrozenTable> table_;
  const Options& options_;
  Limits limits_;
  /// One for each lane.
  std::deque<Arena> strings_;
};

}  // namespace tenon::runtime
