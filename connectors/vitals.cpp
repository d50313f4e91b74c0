#include "connectors/vitals.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

namespace tenon::io {

void Vitals::expect_answers(Unit unit, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  unit_ = unit;
  expected_since_ = now;
}

void Vitals::note_ends(Offsets ends, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  ends_ = {std::move(ends), now};
  settle();
}

bool Vitals::note_places(Offsets places) {
  const std::scoped_lock lock(mutex_);
  const bool is_unmoved = places == places_;
  places_ = std::move(places);
  settle();
  return is_unmoved && ends_ && !places_.empty() && !has_reached(*ends_);
}

void Vitals::note_delay(double seconds) {
  const std::scoped_lock lock(mutex_);
  delay_ = seconds;
}

void Vitals::note_owed(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (!owed_since_ || now - last_owed_ > kUntilDisconnected) {
    owed_since_ = now;
  }
  last_owed_ = now;
}

void Vitals::note_served() {
  const std::scoped_lock lock(mutex_);
  owed_since_.reset();
}

void Vitals::note_end() {
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
}

Vitals::Offsets Vitals::lag_behind(const Ends& ends) const {
  Offsets lag;
  for (const auto& [partition, place] : places_) {
    if (const auto end = ends.offsets.find(partition); end != ends.offsets.end()) {
      lag.emplace(partition, std::max<int64_t>(end->second - place, 0));
    }
  }
  return lag;
}

bool Vitals::has_reached(const Ends& ends) const {
  const Offsets lag = lag_behind(ends);
  return !places_.empty() &&
         std::ranges::all_of(std::views::values(lag), [](int64_t each) { return each == 0; });
}

void Vitals::settle() {
  if (goal_ && has_reached(*goal_)) {
    current_at_ = std::exchange(goal_, std::nullopt)->time;
  }
  if (ends_ && has_reached(*ends_)) {
    current_at_ = ends_->time;
    goal_.reset();
  } else if (!goal_) {
    goal_ = ends_;
  }
}

Vitals::Report Vitals::report(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  if (has_ended_) {
    return {};
  }
  Report report{.unit = unit_, .lag = ends_ ? lag_behind(*ends_) : Offsets(), .delay = delay_};
  if (ends_ || expected_since_) {
    report.age = std::chrono::duration<double>(now - current_at_).count();
  }
  if (!expected_since_) {
    return report;
  }
  using std::chrono::seconds;
  const auto silence = floor<seconds>(now - (ends_ ? ends_->time : *expected_since_));
  const auto owed = floor<seconds>(last_owed_ - owed_since_.value_or(last_owed_));
  report.is_connected = ends_ && std::max(silence, owed) < kUntilDisconnected;
  if (silence >= kUntilStalled) {
    report.stall = fmt::format("its server has not said where it ends for {} s", silence.count());
  } else if (owed >= kUntilStalled) {
    report.stall = fmt::format("its server answers, but has sent nothing for {} s", owed.count());
  }
  return report;
}

}  // namespace tenon::io
