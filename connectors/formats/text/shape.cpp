#include "connectors/formats/text/shape.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/calendar.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/plain_values.h"

namespace tenon::io {
namespace {

constexpr uint16_t kAnyMoment = Shape::kDate | Shape::kTimestamp | Shape::kZoned;

bool is_uuid(std::string_view text) {
  constexpr std::string_view kForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, kForm, [](char c, char form) {
    return form == '-' ? c == '-' : is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
  });
}

/// A part of a JSON value that has shown nothing may yet be anything.
Type or_loose(const Type& type) {
  return type.id == TypeId::Null ? TypeId::LooseJson : type;
}

}  // namespace

std::optional<Moment> read_patterned_moment(std::string_view text, const TextOptions& options) {
  for (const std::string* pattern : {&options.timestamp_format, &options.date_format}) {
    if (auto moment = pattern->empty() ? std::nullopt : read_moment(text, *pattern)) {
      return moment;
    }
  }
  return std::nullopt;
}

std::optional<bool> read_boolean_word(std::string_view text) {
  if (same_name(text, "true") || same_name(text, "t") || same_name(text, "yes")) {
    return true;
  }
  if (same_name(text, "false") || same_name(text, "f") || same_name(text, "no")) {
    return false;
  }
  return std::nullopt;
}

Shape::Shape(const Type& type, bool is_guessed)
    : declared_(type.is_numeric() ? uint16_t{kNumber} : kAnyMoment),
      declared_integer_(type.is_integer() && !is_guessed) {}

void Shape::see_field(std::string_view text, const TextOptions& options) {
  text = trimmed(text);
  if (is_text() || text.empty()) {
    return;
  }
  const bool may_be_number = declared_ != kAnyMoment;
  const bool may_be_moment = declared_ != kNumber;
  const bool has_pattern = !options.date_format.empty() || !options.timestamp_format.empty();
  if ((may_be_moment && has_pattern && see_moment(read_patterned_moment(text, options))) ||
      (may_be_number && see_spelled_number(text, options)) ||
      (may_be_moment && see_moment(read_moment(text))) || declared_ != 0) {
    return;
  }
  see_word(text);
}

void Shape::see_word(std::string_view text) {
  const std::optional<bool> value = read_boolean_word(text);
  const bool is_plain = text.size() >= std::string_view("true").size();
  see(value ? kBoolean : kText);
  says_true_ |= is_plain || value == true;
  says_false_ |= is_plain || value == false;
}

void Shape::see_string(std::string_view text, const TextOptions& options) {
  if (declared_ != 0) {
    see_field(text, options);
  } else if (is_uuid(text)) {
    see(kUuid);
  } else if (!is_text()) {
    const bool iso = text.size() >= 10 && text[4] == '-';
    if (!see_moment(read_patterned_moment(text, options)) &&
        !(iso && see_moment(read_moment(text)))) {
      see(kText);
    }
    // As in DuckDB, a JSON time with an offset is a TIMESTAMP in UTC.
    kinds_ &= ~kZoned;
  }
}

void Shape::see_number(std::string_view text) {
  static const TextOptions kJsonNumbers{.decimal = '.'};
  if (declared_ == 0 && !see_spelled_number(text, kJsonNumbers)) {
    see(kText);
  }
}

/// A quick way for numbers that can be read under one mark only, or alike under both.
bool Shape::see_plain_number(std::string_view text, const TextOptions& options) {
  if (int64_t whole = 0; plain::read_integer(text, whole)) {
    too_long_ |= !is_exact_as_double(whole);
    return true;
  }
  const char mark = options.decimal.value_or(comma_.needed ? ',' : '.');
  Reading& reading = mark == '.' ? point_ : comma_;
  plain::Scaled number;
  if (text.size() > kDigitsOfDouble || !plain::read_scaled(text, mark, number) ||
      (number.scale == 3 && !reading.needed)) {
    return false;
  }
  has_fraction_ = true;
  reading = {.needed = true, .fractional = true};
  return true;
}

bool Shape::see_spelled_number(std::string_view text, const TextOptions& options) {
  if (see_plain_number(text, options)) {
    see(kNumber);
    return true;
  }
  if (is_non_finite(text)) {
    see(kNumber);
    point_.fractional = comma_.fractional = true;
    return true;
  }
  const auto read = [&](char mark) {
    auto number = options.decimal.value_or(mark) == mark ? read_number(text, mark) : std::nullopt;
    return number && number->doubtful && declared_ == 0 ? std::nullopt : number;
  };
  const auto by_point = read('.');
  const auto by_comma = read(',');
  if (!by_point && !by_comma) {
    return false;
  }
  see(kNumber);
  see_looks(text, by_point ? *by_point : *by_comma);
  point_.fractional |= by_point && !by_point->integral;
  comma_.fractional |= by_comma && !by_comma->integral;
  if (!by_comma) {
    point_.needed = true;
  } else if (!by_point) {
    (by_comma->integral ? dotted_ : comma_.needed) = true;
  } else if (text.contains(',')) {
    const bool must_group = declared_integer_ && !is_whole(*by_comma);
    (must_group ? point_.needed : comma_in_doubt_) = true;
    grouped_to_fit_ |= must_group;
  } else if (text.contains('.')) {
    point_in_doubt_ = true;
  }
  return true;
}

void Shape::see_looks(std::string_view text, const Number& number) {
  if (text.find_first_not_of("0123456789eE") == std::string_view::npos && !number.integral) {
    exponent_ = exponent_.empty() ? text : exponent_;
    return;
  }
  has_fraction_ |= !number.integral;
  if (too_precise_.empty() && significant_digits(number) > kDigitsOfDouble) {
    too_precise_ = text;
  }
}

bool Shape::see_moment(const std::optional<Moment>& moment) {
  if (!moment || moment->orders == 0 || (moment->doubtful && declared_ == 0)) {
    return false;
  }
  see(moment->has_time ? kTimestamp : kDate);
  if (moment->has_zone) {
    see(kZoned);
  }
  constexpr int64_t kDaysOfNanos = (kInfiniteTimestamp / 1000 / kMicrosPerDay) - 2;
  has_nanos_ |= moment->nanos != 0;
  has_remote_day_ |=
      std::ranges::any_of(moment->days, [](int32_t day) { return std::abs(day) > kDaysOfNanos; });
  orders_ &= moment->orders;
  order_in_doubt_ |= !moment->day(kAnyOrder);
  return true;
}

Shape& Shape::member(std::string_view name, bool is_exact) {
  // Keys mostly come in the same order each time.
  size_t index = next_member_ < members_.size() ? next_member_ : 0;
  if (members_.empty() || members_[index].name != name) {
    std::string key = is_exact ? std::string(name) : lower_ascii(name);
    index = by_name_.try_emplace(std::move(key), members_.size()).first->second;
  }
  if (index == members_.size()) {
    members_.emplace_back(std::string(name), std::make_unique<Shape>());
  }
  next_member_ = index + 1;
  return *members_[index].shape;
}

const Shape* Shape::find(std::string_view name) const {
  const auto found = by_name_.find(lower_ascii(name));
  return found == by_name_.end() ? nullptr : members_[found->second].shape.get();
}

Shape& Shape::element() {
  if (!element_) {
    element_ = std::make_unique<Shape>();
  }
  return *element_;
}

/// No STRUCT can have fields that differ only in case.
Type Shape::struct_or_text() const {
  Schema fields;
  std::unordered_set<std::string> names;
  for (const Member& member : members_) {
    if (!names.insert(lower_ascii(member.name)).second) {
      return TypeId::Varchar;
    }
    fields.push_back({member.name, or_loose(member.shape->type())});
  }
  return struct_type(std::move(fields));
}

Type Shape::type(DecimalMark mark) const {
  Type type = narrowest_type(mark);
  return type.id == TypeId::Varchar && has_unquoted_ ? TypeId::LooseJson : type;
}

Type Shape::narrowest_type(DecimalMark mark) const {
  if (kinds_ == kStruct && !members_.empty()) {
    return struct_or_text();
  }
  if (kinds_ == kList) {
    return list_type(element_ ? or_loose(element_->type()) : TypeId::LooseJson);
  }
  if (kinds_ != 0 && (kinds_ & ~kAnyMoment) == 0 && orders_ != 0) {
    if (has_nanos_ && !has_remote_day_) {
      return TypeId::TimestampNs;
    }
    if ((kinds_ & kZoned) != 0) {
      return TypeId::TimestampTz;
    }
    return kinds_ == kDate ? TypeId::Date : TypeId::Timestamp;
  }
  switch (kinds_) {
    case 0:
      return TypeId::Null;
    case kBoolean:
      return says_true_ && says_false_ ? TypeId::Boolean : TypeId::Varchar;
    case kUuid:
      return TypeId::Uuid;
    case kNumber:
      return number_type(mark);
    default:
      return TypeId::Varchar;
  }
}

Type Shape::number_type(DecimalMark mark) const {
  if ((point_.needed && comma_.needed) || (dotted_ && mark != DecimalMark::Comma)) {
    return TypeId::Varchar;
  }
  const bool fractional = (mark != DecimalMark::Comma && point_.fractional) ||
                          (mark != DecimalMark::Point && comma_.fractional);
  if (!fractional) {
    return TypeId::BigInt;
  }
  return too_long_ ? TypeId::Varchar : TypeId::Double;
}

}  // namespace tenon::io
