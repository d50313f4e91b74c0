#pragma once

#include <chrono>
#include <memory>

#include "connectors/filesystems/filesystem.h"
#include "connectors/warnings.h"

namespace tenon::io {

/// Says when followed files are to be listed again: soon after their folders tell of a change, and
/// now and then anyway. The longer a listing takes, the rarer both are.
class Lookout {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Lookout(const FileSystem& filesystem) : watch_(filesystem.watch()) {}

  bool is_due();
  /// Whether a listing is needed to know all that the files hold at this moment. Where listing is
  /// costly, it takes the word of the folders that nothing has changed.
  bool may_have_news();
  /// Call with each listing, and the time at which it began. It warns of the listing's problems.
  void note(const Listing& listing, Clock::time_point began, Warnings& warnings);
  /// Something is waiting for time to pass.
  void look_again_soon() { is_waiting_ = true; }

 private:
  std::unique_ptr<FolderWatch> watch_;
  bool has_news_ = true;
  bool is_waiting_ = false;
  bool is_small_ = true;
  Clock::time_point listed_at_;
  Clock::duration last_cost_{};
  /// The lesser of the last two, since any one may have been held up.
  Clock::duration cost_{};
};

}  // namespace tenon::io
