// strftime and strptime.

#include <algorithm>
#include <string>

#include "common/error.h"
#include "common/names.h"
#include "common/text/numbers.h"
#include "common/text/times.h"
#include "functions/moment.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

/// A `%` and its letter, or one character of literal text.
struct Directive {
  char letter = '\0';
  bool literal = false;
  bool padded = true;
};

using Format = std::vector<Directive>;

constexpr Text kWritable = "aAbBdfgGhHIjmMpSuUVwWyYzZ";
constexpr Text kReadable = "aAbBdfghHIjmMpSyYz";
constexpr Text kMayBeUnpadded = "dHIjmMSy";
constexpr size_t kLongestDirective = 24;
constexpr size_t kAbbreviation = 3;

void append_format(Text text, Format& format) {
  for (Scanner in(text); !in.done(); in.skip()) {
    if (!in.take('%') || in.peek() == '%') {
      format.push_back({in.peek(), true});
      continue;
    }
    const bool padded = !in.take('-');
    const char letter = in.peek();
    if (padded && (letter == 'c' || letter == 'x' || letter == 'X' || letter == 'T')) {
      append_format(letter == 'c'   ? "%Y-%m-%d %H:%M:%S"
                    : letter == 'x' ? "%Y-%m-%d"
                                    : "%H:%M:%S",
                    format);
    } else if (padded ? kWritable.contains(letter) || letter == 'n'
                      : kMayBeUnpadded.contains(letter)) {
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
  for (const Directive directive : format) {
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

Number number_for(char letter, Moment moment, CivilDate date) {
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

std::optional<Text> word_for(char letter, Moment moment, CivilDate date, bool zoned) {
  switch (letter) {
    case 'A':
      return kDayNames[iso_weekday(moment.days) - 1];
    case 'a':
      return kDayNames[iso_weekday(moment.days) - 1].substr(0, kAbbreviation);
    case 'B':
      return kMonthNames[date.month - 1];
    case 'b':
    case 'h':
      return kMonthNames[date.month - 1].substr(0, kAbbreviation);
    case 'p':
      return moment.time < 12 * kMicrosPerHour ? "AM" : "PM";
    case 'z':
      return "+00";
    case 'Z':
      return zoned ? "UTC" : "";
    default:
      return std::nullopt;
  }
}

/// `At` is the position of the moment; the format has the other.
template <size_t At>
Text write_moment(const Call& call) {
  const Moment moment(call.type(At), call.arguments[At]);
  if (moment.infinity != 0) {
    return moment.infinity > 0 ? "infinity" : "-infinity";
  }
  const Format& format = *call.prepared<Format>();
  const bool zoned = call.type(At).id == TypeId::TimestampTz;
  const CivilDate date = moment.civil();
  char* const begin = call.arena().allocate(format.size() * kLongestDirective);
  char* out = begin;
  for (const Directive directive : format) {
    if (directive.literal) {
      *out++ = directive.letter;
    } else if (const std::optional<Text> word = word_for(directive.letter, moment, date, zoned)) {
      out = std::ranges::copy(*word, out).out;
    } else {
      const Number number = number_for(directive.letter, moment, date);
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

/// Gathers the fields of one text.
class Reader {
 public:
  explicit Reader(Text text) : in_(text) { in_.skip_spaces(); }

  std::optional<int64_t> read(const Format& format) {
    for (const Directive directive : format) {
      if (!(directive.literal ? read_literal(directive.letter) : read_field(directive.letter))) {
        return std::nullopt;
      }
    }
    if (!in_.only_spaces_left() || (half_ != 0 && hour_ > 12)) {
      return std::nullopt;
    }
    const std::optional<int32_t> date = checked_date(year_, month_, day_);
    if (!date) {
      return std::nullopt;
    }
    const int hour = half_ == 0 ? hour_ : (hour_ % 12) + (12 * (half_ - 1));
    return checked_timestamp(day_of_year_ == 0 ? *date : days_from_civil({year_, 1, day_of_year_}),
                             (hour * kMicrosPerHour) + (minute_ * kMicrosPerMinute) +
                                 (second_ * kMicrosPerSecond) + micros_ - offset_);
  }

 private:
  /// Any run of spaces matches any other.
  bool read_literal(char wanted) {
    const bool follows_space = std::exchange(after_space_, is_space(wanted));
    return is_space(wanted) ? !in_.take_while(is_space).empty() || follows_space : in_.take(wanted);
  }

  bool read_number(int& field, size_t digits, int least, int most) {
    field = in_.take_number(1, digits).value_or(-1);
    return field >= least && field <= most;
  }

  bool read_fraction(size_t digits) {
    const size_t before = in_.rest().size();
    const std::optional<int> value = in_.take_number(1, digits);
    const auto places = static_cast<int>(before - in_.rest().size());
    micros_ = static_cast<int64_t>(*shift_decimal(value.value_or(0), 6 - places));
    return value.has_value();
  }

  /// Sets `field` to the name's number, from 1.
  bool read_name(int& field, std::span<const Text> names, size_t letters) {
    const auto found = std::ranges::find_if(
        names, [&](Text name) { return in_.take_word(name.substr(0, letters)); });
    field = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

  bool read_field(char letter) {
    constexpr std::array<Text, 2> kHalves = {"AM", "PM"};
    constexpr int kFirstYearOfLastCentury = 69;
    after_space_ = false;
    int unused = 0;
    switch (letter) {
      case 'Y':
        return read_number(year_, 4, 0, 9999);
      case 'y': {
        const bool found = read_number(year_, 2, 0, 99);
        year_ += year_ >= kFirstYearOfLastCentury ? 1900 : 2000;
        return found;
      }
      case 'm':
        return read_number(month_, 2, 1, 12);
      case 'd':
        return read_number(day_, 2, 1, 31);
      case 'j':
        return read_number(day_of_year_, 3, 1, 366);
      case 'H':
        return read_number(hour_, 2, 0, 23);
      case 'I':
        return read_number(hour_, 2, 1, 12);
      case 'M':
        return read_number(minute_, 2, 0, 59);
      case 'S':
        return read_number(second_, 2, 0, 59);
      case 'g':
        return read_fraction(3);
      case 'f':
        return read_fraction(6);
      case 'p':
        return read_name(half_, kHalves, Text::npos);
      case 'a':
      case 'A':
        return read_name(unused, kDayNames, letter == 'A' ? Text::npos : kAbbreviation);
      case 'z': {
        const std::optional<int64_t> offset = take_utc_offset(in_);
        offset_ = offset.value_or(0);
        return offset.has_value();
      }
      default:
        return read_name(month_, kMonthNames, letter == 'B' ? Text::npos : kAbbreviation);
    }
  }

  Scanner in_;
  bool after_space_ = true;
  int year_ = 1900;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 0;
  int hour_ = 0;
  /// 1 for AM, 2 for PM.
  int half_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int64_t micros_ = 0;
  int64_t offset_ = 0;
};

bool names_a_moment(Text text) {
  return same_name(text, "infinity") || same_name(text, "-infinity") || same_name(text, "epoch");
}

std::optional<int64_t> try_read_moment(const Call& call, Text text, Text /*format*/) {
  if (names_a_moment(text)) {  // Here DuckDB accepts the word, and leaves every field unset.
    return days_from_civil({1900, 1, 1}) * kMicrosPerDay;
  }
  return Reader(text).read(*call.prepared<Format>());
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
  const auto is_offset = [](Directive d) { return !d.literal && d.letter == 'z'; };
  if (std::ranges::any_of(format_of(site.arguments[1], kReadable), is_offset)) {
    site.result = TypeId::TimestampTz;
  }
}

void prepare_reading(CallSite& site) {
  site.prepared = std::make_shared<Format>(format_of(site.arguments[1], kReadable));
}

}  // namespace

void add_date_formats(Table& table) {
  using enum TypeId;
  for (const TypeId type : kMomentTypes) {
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
