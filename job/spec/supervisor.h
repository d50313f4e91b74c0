#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/scheduler/clock.h"

namespace tenon::job {

/// How long work goes on before its progress is shown, and how often it is shown from then on.
inline constexpr int64_t kProgressDelay = runtime::kSecond;
inline constexpr int64_t kProgressInterval = 200 * runtime::kMillisecond;

/// Whoever runs a job: hears its warnings and its progress, and may ask it to stop.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// `hint` may be empty.
  virtual void warn(std::string_view message, std::string_view hint) = 0;
  virtual void inform(std::string_view /*message*/) {}
  /// The job does not end by itself, or may be asked how it is doing.
  virtual void on_live() {}
  /// Something has been awaited for `waited` microseconds.
  virtual void on_wait(std::string_view /*awaited*/, int64_t /*waited*/) {}

  virtual bool wants_progress() const { return false; }
  virtual void on_progress(std::string_view /*label*/, std::optional<double> /*share*/) {}

  /// The tables have loaded, and from here on a stop has something to flush or to remove. Returns a
  /// descriptor that is readable once `wants_stop`; with -1 an idle job looks once a second.
  virtual int on_start(bool /*is_bounded*/) { return -1; }
  /// Says whether the job has tables that it can reload. If so, it may return an eventfd, which
  /// does not block, that counts the wishes for that.
  virtual int on_planned(bool /*can_reload*/) { return -1; }
  /// The output is about to be written to.
  virtual void before_output() {}
  /// Asked from any thread. Once true, it stays so.
  virtual bool wants_stop() const { return false; }
};

}  // namespace tenon::job
