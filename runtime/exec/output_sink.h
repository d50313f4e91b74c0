#pragma once

#include "runtime/exec/sink.h"
#include "runtime/table/table_set.h"

namespace tenon::runtime {

/// The query's output. Its lanes put their batches into pieces, so it holds nothing itself.
class OutputSink final : public Sink {
 public:
  OutputSink(const RouteCode& code, const TableSet& tables, const Options& options);

  std::unique_ptr<SinkLane> new_lane() override;
  bool prepare_lanes(size_t /*rows*/) override { return true; }

 private:
  const RouteCode& code_;
  const TableSet& tables_;
  const Options& options_;
  /// By output. See OutputColumn.
  std::vector<std::optional<Column>> dictionaries_;
  std::vector<Reservation> memory_;
};

}  // namespace tenon::runtime
