#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/files/files.h"
#include "runtime/engine.h"

namespace tenon::job {

/// The folder of `--checkpoint`. It holds one checkpoint, which is always whole.
class CheckpointStore {
 public:
  /// Makes the folder if need be, and keeps other processes out of it.
  explicit CheckpointStore(const std::string& folder);

  /// Every file that a store in `folder` may write.
  static std::vector<std::string> files_in(const std::string& folder);

  bool has_checkpoint() const;
  /// Returns the note.
  std::string restore(const runtime::Engine& engine) const;
  /// The new checkpoint is durable on return. A failure leaves the previous one as it was.
  void save(const runtime::Engine& engine, std::string_view note) const;

  /// What `mark_start` wrote, until the first checkpoint takes its place.
  std::optional<std::string> start_mark() const;
  /// Durable on return.
  void mark_start(std::string_view text) const;

  /// Tells this job from every other. The first call makes it up, durably.
  std::string job_name() const;

 private:
  /// Puts what `fill` writes in the place of `path`, whole and durably.
  void replace(const std::string& path, const std::function<void(File&)>& fill) const;

  std::string folder_;
  std::string path_;
  std::string temporary_path_;
  std::string start_path_;
  File lock_;
};

}  // namespace tenon::job
