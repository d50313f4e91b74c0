#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <string>

#include "connectors/files/folder/folder_output.h"
#include "connectors/output.h"
#include "driver/query.h"
#include "job/checkpoint/checkpoint_note.h"
#include "job/checkpoint/checkpoint_store.h"
#include "job/checkpoint/kept_output.h"
#include "job/checkpoint/query_change.h"
#include "job/reports/row_reports.h"
#include "runtime/scheduler/scheduler.h"

namespace tenon::job {

/// Keeps the promise of `--checkpoint`: the engine's state, the places in the sources and the
/// lengths of the outputs are saved together, and a restart goes on from all three.
class Checkpointer {
 public:
  /// Refuses options with which the promise cannot be kept, then takes the folder.
  explicit Checkpointer(BoundJob& job);

  const io::Stores& stores() const { return store_.stores(); }
  /// Null unless the output is a topic that is written exactly once.
  io::kafka::Transactions* transactions() const { return transactions_.get(); }
  bool has_checkpoint() const { return store_.has_checkpoint(); }
  /// Of the checkpoint that it has.
  std::chrono::nanoseconds age() const { return store_.age(); }
  /// Reads the checkpoint into the engine, and checks that the outputs are as it left them.
  KeptLengths restore(const runtime::Engine& engine);
  /// After that: where the ports go on.
  std::vector<PortStart> starts() const;
  /// Whether the checkpoint no longer describes the job, so that a new one is due at once.
  bool is_outdated() const { return is_outdated_; }
  /// Once the sources are open: says what has changed.
  void announce_changes(const Sources& sources) const;

  /// For a job without a checkpoint: what to keep, if an earlier run called `mark_start`.
  std::optional<KeptLengths> kept_since_start() const;
  /// Before the first row, records that the files are this job's own, if a restart must keep rows
  /// of them. Without that record they may be left from anything, and are replaced.
  void mark_start(io::Sink& sink, RowReports& reports) const;
  /// Whether an earlier run called it, for an output of the same shape.
  bool has_marked_start() const { return store_.start_mark() == output_shape(); }

  /// For an output that is a folder. It has the covered files only after `restore`.
  io::FolderOwner folder_owner() const;
  /// The time between checkpoints. The files of a folder wait for one, and so bound it by their
  /// age.
  int64_t interval() const;

  /// Refuses a source that could not be resumed, and warns of what a crash can lose or repeat.
  void check_sources(const Sources& sources) const;

  /// The parts of a run that a checkpoint ties together.
  struct Parts {
    const runtime::Engine& engine;
    const runtime::Scheduler& scheduler;
    std::span<runtime::Source* const> sources;
    io::Sink& sink;
    RowReports& reports;
    /// The sink, if it is a folder.
    io::FolderSink* folder = nullptr;
  };
  /// Marks the point of a checkpoint, which another thread then writes. Every side must have
  /// loaded.
  void begin_save(const Parts& parts);
  bool is_saving() const { return saving_.valid(); }
  /// Whether `end_save` would not have to wait.
  bool has_written() const;
  /// Waits until the checkpoint is durable, and tells the output and the sources. Throws what kept
  /// it from that.
  void end_save(const Parts& parts);
  /// For a job that has finished where no checkpoint can be taken. No run can go on from it.
  void commit_without_save(const Parts& parts);
  /// Waits for that thread, if there is one, which uses the engine.
  void abandon_save() { saving_ = {}; }

 private:
  /// The output's format and the names of its columns.
  std::string output_shape() const;

  /// Reads the note, and sets `change_`. Returns whether the output would get another header.
  bool examine_checkpoint(const runtime::Outline& now);
  bool begins_new_output() const;
  std::string move_text() const;
  void begin_new_output();
  void check_same_output(bool has_other_header) const;

  CheckpointNote note_of(const Parts& parts) const;

  BoundJob& job_;
  const JobSpec& spec_;
  std::string output_format_;
  CheckpointStore store_;
  std::shared_ptr<io::kafka::Transactions> transactions_;
  /// Of the last checkpoint, or of the one that is being written.
  CheckpointNote note_;
  /// Until the first checkpoint of this run.
  std::optional<QueryChange> change_;
  bool is_outdated_ = false;
  /// For a person, if the output has begun anew.
  std::string word_of_move_;
  std::future<void> saving_;
};

/// When a side of a time-bounded two-way join ends, the rows that waited for it are released. So
/// after a restore, more rows from that side are an error: they would miss their matches.
void close_ended_sides(const driver::Session& session, Sources& sources);

}  // namespace tenon::job
