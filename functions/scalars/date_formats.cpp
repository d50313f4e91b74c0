// strftime and strptime.

#include <algorithm>
#include <string>

#include "common/error.h"
#include "common/names.h"
#include "common/text/numbers.h"
#include "common/text/time_parser.h"
#include "common/text/times.h"
#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

using Format = std::vector<TimeDirective>;

constexpr Text kWritable = "aAbBdfgGhHIjmMnpSuUVwWyYzZ";
constexpr Text kReadable = "aAbBdfghHIjmMnpSyYz";
constexpr Text kMayBeUnpadded = "dHIjmMSy";
constexpr size_t kLongestDirective = 48;

void append_format(Text text, Format& format) {
  for (Scanner in(text); !in.done();) {
    const auto [letter, literal, padded] = take_directive(in);
    if (literal) {
      format.push_back({letter, true});
    } else if (padded && (letter == 'c' || letter == 'x' || letter == 'X' || letter == 'T')) {
      append_format(letter == 'c'   ? "%Y-%m-%d %H:%M:%S"
                    : letter == 'x' ? "%Y-%m-%d"
                                    : "%H:%M:%S",
                    format);
    } else if (padded ? kWritable.contains(letter) : kMayBeUnpadded.contains(letter)) {
      format.push_back({letter, false, padded});
    } else {
      throw Error(ErrorKind::Binder,
                  "a % in the format '" + printable(text) + "' begins no directive");
    }
  }
}

Format format_of(const Argument& argument, Text allowed) {
  if (!argument.constant) {
    throw Error(ErrorKind::Binder, "the format of a date must be a constant");
  }
  Format format;
  append_format(argument.constant->datum().bytes(), format);
  for (const TimeDirective directive : format) {
    if (!directive.literal && !allowed.contains(directive.letter)) {
      throw Error(ErrorKind::Unsupported,
                  std::string("the directive %") + directive.letter + " is not supported here");
    }
  }
  return format;
}

struct Number {
  int64_t value;
  int digits;
};

Number number_for(char letter, Moment moment, CivilDate date, int64_t nanos) {
  const int64_t hour = moment.time / kMicrosPerHour;
  switch (letter) {
    case 'Y':
      return {date.year, 4};
    case 'G':
      return {iso_year(moment.days), 4};
    case 'y':
      return {std::abs(date.year) % 100, 2};
    case 'm':
      return {date.month, 2};
    case 'd':
      return {date.day, 2};
    case 'j':
      return {day_of_year(moment.days), 3};
    case 'H':
      return {hour, 2};
    case 'I':
      return {((hour + 11) % 12) + 1, 2};
    case 'M':
      return {moment.time % kMicrosPerHour / kMicrosPerMinute, 2};
    case 'S':
      return {moment.time % kMicrosPerMinute / kMicrosPerSecond, 2};
    case 'g':
      return {moment.time % kMicrosPerSecond / kMicrosPerMilli, 3};
    case 'f':
      return {moment.time % kMicrosPerSecond, 6};
    case 'n':
      return {(moment.time % kMicrosPerSecond * 1000) + nanos, 9};
    case 'u':
      return {iso_weekday(moment.days), 1};
    case 'w':
      return {iso_weekday(moment.days) % 7, 1};
    case 'U':
      return {(day_of_year(moment.days) + 6 - (iso_weekday(moment.days) % 7)) / 7, 2};
    case 'W':
      return {(day_of_year(moment.days) + 7 - iso_weekday(moment.days)) / 7, 2};
    default:
      return {iso_week(moment.days), 2};
  }
}

std::optional<Text> word_for(char letter, Moment moment, CivilDate date) {
  switch (letter) {
    case 'A':
      return kDayNames[iso_weekday(moment.days) - 1];
    case 'a':
      return kDayNames[iso_weekday(moment.days) - 1].substr(0, kAbbreviatedName);
    case 'B':
      return kMonthNames[date.month - 1];
    case 'b':
    case 'h':
      return kMonthNames[date.month - 1].substr(0, kAbbreviatedName);
    case 'p':
      return moment.time < 12 * kMicrosPerHour ? "AM" : "PM";
    case 'Z':
      return moment.zone != nullptr ? Text(moment.zone->name()).substr(0, kLongestDirective)
             : moment.has_zone      ? "UTC"
                                    : "";
    default:
      return std::nullopt;
  }
}

/// `At` is the position of the moment; the format has the other.
template <size_t At>
Text write_moment(const Call& call) {
  const auto count = call.arguments[At].as<int64_t>();
  const bool has_nanos = call.type(At).id == TypeId::TimestampNs && is_finite_timestamp(count);
  const Moment moment(call.type(At),
                      has_nanos ? Datum::of(floor_div(count, 1000)) : call.arguments[At]);
  const int64_t nanos = has_nanos ? floor_mod(count, 1000) : 0;
  if (moment.infinity != 0) {
    return moment.infinity > 0 ? "infinity" : "-infinity";
  }
  const Format& format = *call.prepared<Format>();
  const CivilDate date = moment.civil();
  char* const begin = call.arena().allocate(format.size() * kLongestDirective);
  char* out = begin;
  for (const TimeDirective directive : format) {
    if (directive.literal) {
      *out++ = directive.letter;
    } else if (directive.letter == 'z') {
      out = format_offset(moment.offset, out);
    } else if (const std::optional<Text> word = word_for(directive.letter, moment, date)) {
      out = std::ranges::copy(*word, out).out;
    } else {
      const Number number = number_for(directive.letter, moment, date, nanos);
      out = number.value < 0 || !directive.padded ? format_signed(number.value, out)
                                                  : format_padded(number.value, number.digits, out);
    }
  }
  return {begin, out};
}

template <size_t At>
void prepare_writing(CallSite& site) {
  site.prepared = std::make_shared<Format>(format_of(site.arguments[1 - At], kWritable));
}

std::optional<int64_t> read_by_format(Text text, const Format& format, const Type& type) {
  Scanner in(text);
  in.skip_spaces();
  TimeParser parser(in, TimeDialect::Sql);
  if (!parser.take_all(format)) {
    return std::nullopt;
  }
  const std::optional<int32_t> date = parser.date();
  const std::optional<int64_t> clock = parser.clock();
  if (!in.only_spaces_left() || !date || !clock) {
    return std::nullopt;
  }
  const std::optional<int64_t> micros = checked_timestamp(*date, *clock - parser.offset());
  return micros && type.id == TypeId::TimestampNs ? checked_nanos(*micros, parser.nanos()) : micros;
}

bool names_a_moment(Text text) {
  return same_name(text, "infinity") || same_name(text, "-infinity") || same_name(text, "epoch");
}

std::optional<int64_t> try_read_moment(const Call& call, Text text, Text /*format*/) {
  if (names_a_moment(text)) {  // Here DuckDB accepts the word, and leaves every field unset.
    return days_from_civil({1900, 1, 1}) * kMicrosPerDay * ticks_of(call.site.result);
  }
  return read_by_format(text, *call.prepared<Format>(), call.site.result);
}

Checked<int64_t> read_moment(const Call& call, Text text, Text format) {
  const std::optional<int64_t> timestamp =
      names_a_moment(text) ? parse_timestamp(text) : try_read_moment(call, text, format);
  if (!timestamp) {
    return trap("text that does not fit the format");
  }
  return *timestamp;
}

void resolve_reading(CallSite& site) {
  const Format format = format_of(site.arguments[1], kReadable);
  const auto has = [&](char letter) {
    return std::ranges::any_of(
        format, [&](TimeDirective each) { return !each.literal && each.letter == letter; });
  };
  site.result = has('z') ? TypeId::TimestampTz : has('n') ? TypeId::TimestampNs : TypeId::Timestamp;
}

void prepare_reading(CallSite& site) {
  site.prepared = std::make_shared<Format>(format_of(site.arguments[1], kReadable));
}

}  // namespace

void add_date_formats(Table& table) {
  using enum TypeId;
  for (const TypeId type : {Date, Timestamp, TimestampTz, TimestampNs}) {
    table.add<write_moment<0>>("strftime")
        .as({type, Varchar}, Varchar)
        .resolve(prepare_writing<0>)
        .specialise(prepare_writing<0>);
    table.add<write_moment<1>>("strftime")
        .as({Varchar, type}, Varchar)
        .resolve(prepare_writing<1>)
        .specialise(prepare_writing<1>);
  }
  for (const bool tries : {false, true}) {
    Row row =
        tries ? table.add<try_read_moment>("try_strptime") : table.add<read_moment>("strptime");
    row.as({Varchar, Varchar}, Timestamp).resolve(resolve_reading).specialise(prepare_reading);
  }
}

}  // namespace tenon::functions
