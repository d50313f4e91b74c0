#pragma once

#include <deque>
#include <memory>

#include "runtime/exec/output_sink.h"
#include "runtime/exec/route.h"
#include "runtime/stream/streams.h"

namespace tenon::runtime {

/// Probe code, and tables of the layouts that it was specialised for.
struct Program {
  TableSet tables;
  std::shared_ptr<const Routes> code;
};

/// A program's pipelines, gathered by the source that feeds them. It never changes: replacing a
/// table swaps in a new one, and its last user frees it.
struct Wiring {
  /// All arguments but the program must outlive it.
  Wiring(Program program, const EngineSpec& spec, Streams& streams, const Options& options);

  const Program program;
  std::deque<OutputSink> outputs;
  /// A port's rows reach the output first, and then the sides that store them.
  std::deque<Route> of_port;
  /// As EngineSpec::streams: for the rows that expire from each. Most have no pipeline.
  std::deque<Route> of_expired;
};

}  // namespace tenon::runtime
