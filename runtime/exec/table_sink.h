#pragma once

#include <deque>
#include <memory>

#include "runtime/exec/sink.h"
#include "runtime/table/frozen_table.h"

namespace tenon::runtime {

/// Builds a side from the rows of a table.
class LoadingSink : public Sink {
 public:
  explicit LoadingSink(const SideCode& code) : code_(code), limits_(limits_for(code.pipeline)) {}

  Pipeline pipeline() { return {code_.pipeline, *this, &limits_}; }
  /// It can be probed after `finish`.
  virtual std::shared_ptr<Table> table() const = 0;
  /// Says that about this many rows of the source are to come, so that the table need not move.
  virtual void expect(size_t /*rows*/) {}
  bool wants_rows() const final { return !limits_.reached; }

 private:
  const SideCode& code_;
  Limits limits_;
};

/// Builds one in memory. Lanes pack their rows in place, past the table's end.
class TableSink final : public LoadingSink {
 public:
  TableSink(const std::shared_ptr<const SideCode>& code, const Account& account,
            const Options& options);

  std::shared_ptr<Table> table() const override { return table_; }
  void expect(size_t rows) override;

  std::unique_ptr<SinkLane> new_lane() override;
  bool prepare_lanes(size_t rows) override;
  void finish() override;

 private:
  std::shared_ptr<FrozenTable> table_;
  const Options& options_;
  /// One for each lane.
  std::deque<Arena> strings_;
};

}  // namespace tenon::runtime
