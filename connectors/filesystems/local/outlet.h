#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <sys/types.h>

namespace tenon::io {

inline constexpr mode_t kNewFileMode = 0666;

/// Thrown when a stop was asked for, and the reader of an output took nothing more.
struct OutputStalled {
  std::string name;
};

/// How long a writer waits for a reader: for ever, until a stop is asked for, and then for as long
/// as the reader moves. Writers that share one do not each wait again once it has run out.
class Patience {
 public:
  /// After a stop, the time for which a reader may stand still.
  static constexpr std::chrono::seconds kGrace{2};

  explicit Patience(std::function<bool()> wants_stop) : wants_stop_(std::move(wants_stop)) {}

  /// Returns once the descriptor takes bytes or has failed. Throws OutputStalled.
  void await_room(int descriptor, const std::string& name);
  /// As open(2), where a FIFO waits for a reader. Throws OutputStalled.
  int open(const std::string& path, int flags);

 private:
  using Time = std::chrono::steady_clock::time_point;

  /// `deadline` belongs to one wait, and is Time::max() until a stop is seen.
  void check(Time& deadline, const std::string& name);

  std::function<bool()> wants_stop_;
  bool has_run_out_ = false;
};

/// Writes to a descriptor, but never waits inside write(2), where no request to stop is seen.
class Outlet {
 public:
  /// The descriptor and the patience must outlive it. The descriptor's flags stay as they are,
  /// since other processes may share them.
  Outlet(int descriptor, std::string name, Patience& patience);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  /// Writes all bytes, or returns false with `errno` set. Throws OutputStalled, and from then on
  /// at every call: bytes are missing, so nothing may follow them or call them safe.
  [[nodiscard]] bool write(std::string_view bytes);

 private:
  int descriptor_;
  std::string name_;
  Patience& patience_;
  bool owns_descriptor_ = false;
  /// Its writes may block, so each is no larger than the room that poll(2) promises.
  bool may_block_ = false;
  bool is_stalled_ = false;
};

}  // namespace tenon::io
