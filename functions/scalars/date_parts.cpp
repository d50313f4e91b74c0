// The fields of dates and intervals.

#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

using enum DatePart;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kJulianDayOfEpoch = 2'440'588;
constexpr double kDaysPerIntervalYear = 365.25;
/// Holds every field that is not a count since the epoch.
constexpr Range kFields = {-(Int128{1} << 40), Int128{1} << 40};

/// Numbers centuries or millennia from 1 and from -1: there is none numbered 0.
int64_t ordinal_period(int64_t year, int64_t years) {
  return year > 0 ? ((year - 1) / years) + 1 : (year / years) - 1;
}

[[gnu::always_inline]] inline int64_t field_of(Moment moment, DatePart part) {
  switch (part) {
    case Millennium:
      return ordinal_period(moment.civil().year, 1000);
    case Century:
      return ordinal_period(moment.civil().year, 100);
    case Decade:
      return moment.year() / 10;
    case Year:
      return moment.year();
    case Quarter:
      return (moment.civil().month + 2) / 3;
    case Month:
      return moment.civil().month;
    case Week:
      return iso_week(moment.days);
    case Day:
      return moment.civil().day;
    case Hour:
      return moment.time / kMicrosPerHour;
    case Minute:
      return moment.time % kMicrosPerHour / kMicrosPerMinute;
    case Second:
      return moment.time % kMicrosPerMinute / kMicrosPerSecond;
    case Millisecond:
      return moment.time % kMicrosPerMinute / kMicrosPerMilli;
    case Microsecond:
      return moment.time % kMicrosPerMinute;
    case DayOfWeek:
      return iso_weekday(moment.days) % 7;
    case IsoDayOfWeek:
      return iso_weekday(moment.days);
    case DayOfYear:
      return day_of_year(moment.days);
    case IsoYear:
      return iso_year(moment.days);
    case YearWeek: {
      const int64_t year = iso_year(moment.days);
      return (year * 100) + (year > 0 ? iso_week(moment.days) : -iso_week(moment.days));
    }
    case Era:
      return moment.civil().year > 0 ? 1 : 0;
    case Epoch:
      return static_cast<int64_t>(moment.instant() / kMicrosPerSecond);
    default:
      return moment.days + kJulianDayOfEpoch;
  }
}

Checked<int64_t> field_of(Interval interval, DatePart part) {
  switch (part) {
    case Millennium:
      return interval.months / 12'000;
    case Century:
      return interval.months / 1'200;
    case Decade:
      return interval.months / 120;
    case Year:
      return interval.months / 12;
    case Quarter:
      return (interval.months % 12 / 3) + 1;
    case Month:
      return interval.months % 12;
    case Day:
      return interval.days;
    case Hour:
      return interval.micros / kMicrosPerHour;
    case Minute:
      return interval.micros % kMicrosPerHour / kMicrosPerMinute;
    case Second:
      return interval.micros % kMicrosPerMinute / kMicrosPerSecond;
    case Millisecond:
      return interval.micros % kMicrosPerMinute / kMicrosPerMilli;
    case Microsecond:
      return interval.micros % kMicrosPerMinute;
    default:
      return trap(kUnknownPart);
  }
}

template <DatePart Part>
std::optional<int64_t> moment_field(Moment moment) {
  return moment.infinity != 0 ? std::nullopt : std::optional(field_of(moment, Part));
}

template <DatePart Part>
Checked<int64_t> interval_field(Interval interval) {
  return field_of(interval, Part);
}

/// For a part that is not constant. The binder turns any other into the function of that name.
Checked<std::optional<int64_t>> date_part(const Call& call, Text name, Moment moment) {
  const std::optional<DatePart> part = parse_date_part(name);
  if (!part || (call.type(1).id == TypeId::Time && !is_part_of_time(*part))) {
    return trap(kUnknownPart);
  }
  return moment.infinity != 0 ? std::nullopt : std::optional(field_of(moment, *part));
}

Checked<int64_t> interval_part(Text name, Interval interval) {
  const std::optional<DatePart> part = parse_date_part(name);
  return part ? field_of(interval, *part) : trap(kUnknownPart);
}

/// Each type rounds as it does in DuckDB.
std::optional<double> epoch(const Call& call, Moment moment) {
  if (moment.infinity != 0) {
    return std::nullopt;
  }
  if (call.type(0).id == TypeId::Date) {
    return static_cast<double>(moment.days * kSecondsPerDay);
  }
  const auto micros = static_cast<int64_t>(moment.instant());
  if (call.type(0).id != TypeId::TimestampTz) {
    return static_cast<double>(micros) / kMicrosPerSecond;
  }
  return (static_cast<double>(floor_div(micros, kMicrosPerMilli)) / 1000) +
         (static_cast<double>(floor_mod(micros, kMicrosPerMilli)) / kMicrosPerSecond);
}

double interval_epoch(Interval interval) {
  const int64_t years = interval.months / 12;
  const double days = (static_cast<double>(years) * kDaysPerIntervalYear) +
                      (interval.months % 12 * kDaysPerIntervalMonth) + interval.days;
  return (days * kSecondsPerDay) + (static_cast<double>(interval.micros) / kMicrosPerSecond);
}

std::optional<double> julian(Moment moment) {
  if (moment.infinity != 0) {
    return std::nullopt;
  }
  return (static_cast<double>(moment.time) / kMicrosPerDay) +
         static_cast<double>(moment.days + kJulianDayOfEpoch);
}

template <int64_t Times, int64_t Over>
Checked<std::optional<int64_t>> since_epoch(Moment moment) {
  if (moment.infinity != 0) {
    return std::nullopt;
  }
  return as_bigint(moment.instant() * Times / Over);
}

template <int64_t Times, int64_t Over>
Checked<int64_t> interval_length(Interval interval) {
  const Int128 whole_days = interval.total_micros() - interval.micros;
  return as_bigint((whole_days * Times / Over) + (Int128{interval.micros} * Times / Over));
}

template <int64_t Times, int64_t Over>
void add_epoch_count(Table& table, std::string_view name) {
  for (const TypeId type : kMomentTypes) {
    table.add<since_epoch<Times, Over>>(name)
        .as({type}, TypeId::BigInt)
        .traps(Times > 1 || (Over == 1 && type == TypeId::Date));
  }
  table.add<since_epoch<Times, Over>>(name).as({TypeId::Time}, TypeId::BigInt).traps(false);
  table.add<interval_length<Times, Over>>(name);
}

std::optional<Text> day_name(Moment moment) {
  return moment.infinity != 0 ? std::nullopt
                              : std::optional(kDayNames[iso_weekday(moment.days) - 1]);
}

std::optional<Text> month_name(Moment moment) {
  return moment.infinity != 0 ? std::nullopt : std::optional(kMonthNames[moment.civil().month - 1]);
}

template <DatePart Part>
void add_field(Table& table, std::string_view names) {
  for (const TypeId type : kMomentTypes) {
    table.add<moment_field<Part>>(names).as({type}, TypeId::BigInt).within(kFields);
  }
  if (Part >= Hour && Part <= Microsecond) {
    table.add<moment_field<Part>>(names).as({TypeId::Time}, TypeId::BigInt).within(kFields);
  }
  if (field_of(Interval{}, Part)) {
    table.add<interval_field<Part>>(names).traps(false).within(kFields);
  }
}

void add_fields(Table& table) {
  add_field<Millennium>(table, "millennium");
  add_field<Century>(table, "century");
  add_field<Decade>(table, "decade");
  add_field<Year>(table, "year");
  add_field<Quarter>(table, "quarter");
  add_field<Month>(table, "month");
  add_field<Week>(table, "week weekofyear");
  add_field<Day>(table, "day dayofmonth");
  add_field<Hour>(table, "hour");
  add_field<Minute>(table, "minute");
  add_field<Second>(table, "second");
  add_field<Millisecond>(table, "millisecond");
  add_field<Microsecond>(table, "microsecond");
  add_field<DayOfWeek>(table, "dayofweek weekday");
  add_field<IsoDayOfWeek>(table, "isodow");
  add_field<DayOfYear>(table, "dayofyear");
  add_field<IsoYear>(table, "isoyear");
  add_field<YearWeek>(table, "yearweek");
  add_field<Era>(table, "era");
}

}  // namespace

void add_date_parts(Table& table) {
  constexpr TypeId kText = TypeId::Varchar;
  add_fields(table);
  for (const TypeId type : kMomentTypes) {
    table.add<epoch>("epoch").as({type}, TypeId::Double);
    table.add<julian>("julian").as({type}, TypeId::Double);
    table.add<day_name>("dayname").as({type}, kText);
    table.add<month_name>("monthname").as({type}, kText);
    table.add<[](Moment m) { return m.infinity == 0; }>("isfinite").as({type}, TypeId::Boolean);
    table.add<[](Moment m) { return m.infinity != 0; }>("isinf").as({type}, TypeId::Boolean);
    table.add<date_part>("date_part datepart").as({kText, type}, TypeId::BigInt);
  }
  table.add<epoch>("epoch").as({TypeId::Time}, TypeId::Double);
  table.add<date_part>("date_part datepart").as({kText, TypeId::Time}, TypeId::BigInt);
  table.add<interval_epoch>("epoch");
  table.add<interval_part>("date_part datepart");
  add_epoch_count<1, kMicrosPerMilli>(table, "epoch_ms");
  add_epoch_count<1, 1>(table, "epoch_us");
  add_epoch_count<1000, 1>(table, "epoch_ns");
}

}  // namespace tenon::functions
