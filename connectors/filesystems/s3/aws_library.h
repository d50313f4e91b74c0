#pragma once

#include "connectors/filesystems/remote/attempts.h"

/// AWS's SDK, which libarrow brings. libarrow's S3FileSystem over it lists no ETags, cannot hold a
/// read to one version, and leaves the parts of an upload whose last step fails.
namespace tenon::io {

/// Starts the SDK at the first call. It is shut down at exit, after all statics that are made
/// later.
void start_aws_library();

/// While it lives, this thread's requests are broken off once `attempts` must stop.
class StoppableRequests {
 public:
  explicit StoppableRequests(Attempts& attempts);
  StoppableRequests(const StoppableRequests&) = delete;
  StoppableRequests& operator=(const StoppableRequests&) = delete;
  ~StoppableRequests();
};

}  // namespace tenon::io
