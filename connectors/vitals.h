#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace tenon::io {

/// How the source of a stream is doing. Any thread may write it and read it, and none is held up.
class Vitals {
 public:
  using Clock = std::chrono::steady_clock;
  /// By partition. A source that counts bytes has only partition 0.
  using Offsets = std::map<int32_t, int64_t>;
  enum class Unit : uint8_t { Messages, Bytes };

  /// Servers are asked once in a beat, so a source that has no rows to give is not silent.
  static constexpr std::chrono::seconds kBeat{1};
  static constexpr std::chrono::seconds kUntilDisconnected{5};
  static constexpr std::chrono::seconds kUntilStalled{15};

  struct Report {
    Unit unit = Unit::Bytes;
    Offsets lag;
    /// Nothing if it has no server.
    std::optional<bool> is_connected;
    /// For a person: why it counts as stalled; or else empty.
    std::string stall;
    /// Seconds since the last moment of which the job has read everything, or since it was opened.
    std::optional<double> age;
    /// Seconds between the timestamp of its last message and the reading of that.
    std::optional<double> delay;
  };

  /// From now on its server is expected to answer.
  void expect_answers(Unit unit, Clock::time_point now = Clock::now());
  /// The source has said where it ends.
  void note_ends(Offsets ends, Clock::time_point now = Clock::now());
  /// How far the job has read the partitions that are its own. Returns whether it is behind and
  /// has not moved.
  bool note_places(Offsets places);
  void note_delay(double seconds);

  /// The reader has asked for what is due to it, and got nothing. The time in which it does not
  /// ask, as under a blocked output, is not held against the source.
  void note_owed(Clock::time_point now = Clock::now());
  void note_served();
  /// It has given all that it ever will.
  void note_end();

  Report report(Clock::time_point now = Clock::now()) const;

 private:
  struct Ends {
    Offsets offsets;
    Clock::time_point time;
  };

  Offsets lag_behind(const Ends& ends) const;
  bool has_reached(const Ends& ends) const;
  void settle();

  mutable std::mutex mutex_;
  Unit unit_ = Unit::Bytes;
  Offsets places_;
  std::optional<Ends> ends_;
  /// Earlier ends, since a job under load is never at the newest.
  std::optional<Ends> goal_;
  Clock::time_point current_at_ = Clock::now();
  std::optional<Clock::time_point> expected_since_;
  std::optional<Clock::time_point> owed_since_;
  Clock::time_point last_owed_;
  std::optional<double> delay_;
  bool has_ended_ = false;
};

}  // namespace tenon::io
