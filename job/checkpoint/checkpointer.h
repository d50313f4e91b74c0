#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "connectors/output.h"
#include "driver/query.h"
#include "job/checkpoint/checkpoint_note.h"
#include "job/checkpoint/checkpoint_store.h"
#include "job/inputs/inputs.h"
#include "job/reports/row_reports.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::cli {

/// Keeps the promise of `--checkpoint`: the engine's state, the places in the sources and the
/// lengths of the outputs are saved together, and a restart goes on from all three.
class Checkpointer {
 public:
  /// Refuses options with which the promise cannot be kept, then takes the folder.
  explicit Checkpointer(const Arguments& arguments);

  bool has_checkpoint() const { return store_.has_checkpoint(); }
  /// Reads the checkpoint into the engine, and checks that the outputs are as it left them.
  /// A shared driving stream goes on from its group's offsets, which may lie after the checkpoint.
  void restore(const runtime::Engine& engine, bool driving_is_shared);
  /// Of the last checkpoint. Without one it has no positions, and lengths of 0.
  const CheckpointNote& note() const { return note_; }
  /// The length to which a resumed run cuts its output, if that is a file.
  std::optional<uint64_t> output_length() const;

  /// Refuses a source that could not be resumed, and warns of what a crash can lose or repeat.
  void check_sources(const driver::Query& query, const Sources& sources, Inputs& inputs) const;

  /// The parts of a run that a checkpoint ties together.
  struct Job {
    const runtime::Engine& engine;
    const runtime::Scheduler& scheduler;
    std::span<runtime::Source* const> sources;
    io::Sink& sink;
    RowReports& reports;
  };
  /// Does nothing while a side is still loading.
  void save(const Job& job);

 private:
  const Arguments& arguments_;
  std::string output_format_;
  CheckpointStore store_;
  CheckpointNote note_;
};

/// When a side of a time-bounded two-way join ends, the rows that waited for it are released. So
/// after a restore, more rows from that side are an error: they would miss their matches.
void close_ended_sides(const driver::Session& session, Sources& sources);

}  // namespace tenon::cli
