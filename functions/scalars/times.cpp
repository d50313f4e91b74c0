// Times of day, nanoseconds, and the present moment.

#include <cmath>

#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

/// It wraps around at midnight, and takes no note of days or months.
template <int Sign>
int64_t move_time(int64_t time, Interval interval) {
  return floor_mod(time + (Sign * (interval.micros % kMicrosPerDay)), kMicrosPerDay);
}

Checked<int64_t> date_at_time(Moment date, int64_t time) {
  date.time = time;
  return as_timestamp(date);
}

Checked<int64_t> make_time(int64_t hour, int64_t minute, double seconds) {
  if (hour < 0 || hour > 24 || minute < 0 || minute >= 60 || !(seconds >= 0 && seconds < 61)) {
    return trap("no such time");
  }
  const auto whole = static_cast<int64_t>(seconds);
  const int64_t time = (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) +
                       (whole * kMicrosPerSecond) +
                       std::llround((seconds - static_cast<double>(whole)) * kMicrosPerSecond);
  if (time > kMicrosPerDay) {
    return trap("no such time");
  }
  return time;
}

std::optional<int64_t> nanos_in_minute(int64_t nanos) {
  return is_finite_timestamp(nanos) ? std::optional(floor_mod(nanos, 1000 * kMicrosPerMinute))
                                    : std::nullopt;
}

std::optional<int64_t> whole_micros_in_minute(Moment moment) {
  return moment.infinity != 0 ? std::nullopt : std::optional(moment.time % kMicrosPerMinute * 1000);
}

}  // namespace

void add_times(Table& table) {
  using enum TypeId;
  table.add<move_time<1>>("+ add").as({Time, Interval}, Time);
  table.add<move_time<-1>>("- subtract").as({Time, Interval}, Time);
  table
      .add<[](tenon::Interval interval, int64_t time) { return move_time<1>(time, interval); }>(
          "+ add")
      .as({Interval, Time}, Time);
  table.add<date_at_time>("+ add").as({Date, Time}, Timestamp);
  table.add<[](int64_t time, Moment date) { return date_at_time(date, time); }>("+ add").as(
      {Time, Date}, Timestamp);
  table.add<make_time>("make_time").as({BigInt, BigInt, Double}, Time);
  table.add<[](int64_t nanos) { return nanos; }>("epoch_ns").as({TimestampNs}, BigInt);
  table.add<nanos_in_minute>("nanosecond").as({TimestampNs}, BigInt);
  for (const TypeId type : {Date, Timestamp, TimestampTz, Time}) {
    table.add<whole_micros_in_minute>("nanosecond").as({type}, BigInt);
  }
  table.add<[](tenon::Interval interval) { return interval.micros % kMicrosPerMinute * 1000; }>(
      "nanosecond");
  table
      .add<[](const Call& call) { return call.context.now; }>(
          "now get_current_timestamp transaction_timestamp")
      .as({}, TimestampTz)
      .reads_clock();
}

}  // namespace tenon::functions
