#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "driver/query.h"

namespace tenon::job {

/// What the tables' keys say of the driving rows. Sources are opened before the tables load, and
/// ask from their own threads.
class KeyBounds {
 public:
  /// The session must outlive the sources.
  void set_session(const driver::Session& session) { session_ = &session; }

  /// None until there is a session. Most formats never ask, so they are found only then.
  std::vector<ColumnBounds> get() {
    const driver::Session* const session = session_;
    if (session == nullptr) {
      return {};
    }
    std::call_once(found_, [&] { bounds_ = session->key_bounds(); });
    return bounds_;
  }

 private:
  std::atomic<const driver::Session*> session_ = nullptr;
  std::once_flag found_;
  std::vector<ColumnBounds> bounds_;
};

}  // namespace tenon::job
