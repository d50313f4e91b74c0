#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/files/files.h"
#include "job/inputs/bound_job.h"
#include "runtime/engine.h"

namespace tenon::job {

/// The folder of `--checkpoint`. It holds one checkpoint, which is always whole, and perhaps the
/// next, which waits for Kafka's commit.
class CheckpointStore {
 public:
  /// Makes the folder if need be, and keeps other processes out of it.
  explicit CheckpointStore(const BoundJob& job);

  /// Every file that a store in `folder` may write.
  static std::vector<std::string> files_in(const std::string& folder);

  /// For the engine, whose checkpoints refer to their snapshots.
  const io::Stores& stores() const { return stores_; }

  enum class Which : uint8_t { Current, Next };

  bool has_checkpoint() const;
  /// The time since it was written.
  std::chrono::nanoseconds age() const;
  bool has_next() const;
  /// Gives the checkpoint to `take`, and its path to the errors of that.
  void read(const std::function<void(const runtime::CheckpointSource&)>& take,
            Which which = Which::Current) const;
  /// Marks the point of a new checkpoint. No event may be on its way.
  void begin_save(const runtime::Engine& engine, std::string_view note) const;
  /// Makes it the durable one, on any thread, while events go on. A failure of either leaves the
  /// previous one as it was.
  void finish_save(const runtime::Engine& engine) const;
  /// The same, but it is the next one while `commit` runs, and stays that if `commit` throws.
  void finish_save(const runtime::Engine& engine, const std::function<void()>& commit) const;
  /// For a next one that an earlier run has left.
  void promote_next() const;
  void discard_next() const;

  /// What `mark_start` wrote, until the first checkpoint takes its place.
  std::optional<std::string> start_mark() const;
  /// Durable on return.
  void mark_start(std::string_view text) const;

  /// The same pair, for an output that a restart has begun anew, until the next checkpoint.
  std::optional<std::string> move_mark() const;
  void mark_move(std::string_view text) const;

  /// Tells this job from every other. The first call makes it up, durably.
  std::string job_name() const;

 private:
  void forget_previous() const;
  /// Puts what `fill` writes in the place of `path`, whole and durably.
  void replace(const std::string& path, const std::function<void(File&)>& fill) const;
  /// Its two halves.
  void write_temporary(const std::function<void(File&)>& fill) const;
  void rename_temporary(const std::string& path) const;

  std::string folder_;
  std::string path_;
  std::string next_path_;
  std::string temporary_path_;
  std::string start_path_;
  std::string move_path_;
  File lock_;
  /// They end before the lock does.
  io::Stores stores_;
};

}  // namespace tenon::job
