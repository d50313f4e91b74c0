// AT TIME ZONE, and the offsets of zones.

#include "common/error.h"
#include "common/names.h"
#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

void prepare_zone(CallSite& site) {
  site.prepared = std::shared_ptr<const void>(std::shared_ptr<void>(), constant_zone(site, 0));
}

/// From an instant to what the zone's clocks show, or back.
Checked<int64_t> at_time_zone(const Call& call, Text name, int64_t time) {
  const Zone* const zone =
      call.prepared<Zone>() != nullptr ? call.prepared<Zone>() : Zone::find(name);
  if (zone == nullptr) {
    return trap(kUnknownZone);
  }
  if (!is_finite_timestamp(time)) {
    return time;
  }
  return as_timestamp(call.type(1).id == TypeId::Timestamp ? zone->instant_of(time)
                                                           : Int128{time} + zone->offset_at(time));
}

template <int64_t Unit, int64_t Whole>
std::optional<int64_t> offset_part(Moment moment) {
  return moment.infinity != 0 ? std::nullopt : std::optional(moment.offset % Whole / Unit);
}

}  // namespace

const Zone* constant_zone(const CallSite& site, size_t argument) {
  const std::optional<Value>& name = site.arguments[argument].constant;
  const Zone* const zone = name ? Zone::find(name->datum().bytes()) : nullptr;
  if (name && zone == nullptr) {
    throw Error(ErrorKind::Binder,
                "there is no time zone '" + printable(name->datum().bytes()) + "'", {},
                std::string(Zone::hint()));
  }
  return zone;
}

void add_zones(Table& table) {
  using enum TypeId;
  for (const auto& [from, to] : {std::pair{Timestamp, TimestampTz}, {TimestampTz, Timestamp}}) {
    table.add<at_time_zone>("timezone")
        .as({Varchar, from}, to)
        .resolve(check_zone<0>)
        .specialise(prepare_zone);
  }
  for (const TypeId type : kMomentTypes) {
    table.add<offset_part<kMicrosPerSecond, kMicrosPerDay>>("timezone").as({type}, BigInt);
    table.add<offset_part<kMicrosPerHour, kMicrosPerDay>>("timezone_hour").as({type}, BigInt);
    table.add<offset_part<kMicrosPerMinute, kMicrosPerHour>>("timezone_minute").as({type}, BigInt);
  }
}

}  // namespace tenon::functions
