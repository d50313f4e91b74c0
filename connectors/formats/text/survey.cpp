#include "connectors/formats/text/survey.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/numbers.h"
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

bool is_temporal(const Type& type) {
  return type.id == TypeId::Date || type.is_timestamp();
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

Shape::Shape(const Type& type)
    : declared_(type.is_numeric() ? uint16_t{kNumber} : kAnyMoment),
      declared_integer_(type.is_integer()) {}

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
  see(read_boolean_word(text) ? kBoolean : kText);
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
    return true;
  }
  const char mark = options.decimal.value_or(comma_.needed ? ',' : '.');
  Reading& reading = mark == '.' ? point_ : comma_;
  plain::Scaled number;
  if (!plain::read_scaled(text, mark, number) || (number.scale == 3 && !reading.needed)) {
    return false;
  }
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
  point_.fractional |= by_point && !by_point->integral;
  comma_.fractional |= by_comma && !by_comma->integral;
  if (!by_comma) {
    point_.needed = true;
  } else if (!by_point) {
    (by_comma->integral ? dotted_ : comma_.needed) = true;
  } else if (text.contains(',')) {
    (declared_integer_ && !is_whole(*by_comma) ? point_.needed : comma_in_doubt_) = true;
  } else if (text.contains('.')) {
    point_in_doubt_ = true;
  }
  return true;
}

bool Shape::see_moment(const std::optional<Moment>& moment) {
  if (!moment || moment->orders == 0 || (moment->doubtful && declared_ == 0)) {
    return false;
  }
  see(moment->has_time ? kTimestamp : kDate);
  if (moment->has_zone) {
    see(kZoned);
  }
  orders_ &= moment->orders;
  order_in_doubt_ |= !moment->day(kAnyOrder);
  return true;
}

Shape& Shape::member(std::string_view name) {
  // Keys mostly come in the same order each time.
  size_t index = next_member_ < members_.size() ? next_member_ : 0;
  if (members_.empty() || members_[index].name != name) {
    index = by_name_.try_emplace(lower_ascii(name), members_.size()).first->second;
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

Type Shape::type(DecimalMark mark) const {
  if (kinds_ == kStruct && !members_.empty()) {
    Schema fields;
    for (const Member& member : members_) {
      fields.push_back({member.name, member.shape->type(mark)});
    }
    return struct_type(std::move(fields));
  }
  if (kinds_ == kList) {
    return list_type(element_ ? element_->type(mark) : TypeId::Varchar);
  }
  if (kinds_ != 0 && (kinds_ & ~kAnyMoment) == 0 && orders_ != 0) {
    if ((kinds_ & kZoned) != 0) {
      return TypeId::TimestampTz;
    }
    return kinds_ == kDate ? TypeId::Date : TypeId::Timestamp;
  }
  switch (kinds_) {
    case kBoolean:
      return TypeId::Boolean;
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
  return fractional ? TypeId::Double : TypeId::BigInt;
}

Survey::Survey(const TextOptions& options, const Schema& columns, const std::vector<bool>& wanted)
    : options_(options), infers_(false) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (wanted[i] && (columns[i].type.is_numeric() || is_temporal(columns[i].type))) {
      root_.member(columns[i].name) = Shape(columns[i].type);
    }
  }
}

Shape* Survey::column(std::string_view name) {
  if (!infers_) {
    return root_.find(name) == nullptr ? nullptr : &root_.member(name);
  }
  Shape& shape = root_.member(name);
  if (root_.members().size() > limits::kColumns) {
    throw Error(ErrorKind::Limit, fmt::format("{} has more than {} columns",
                                              printable(options_.path), limits::kColumns));
  }
  return &shape;
}

/// The mark that the columns of numbers agree on, if any shows one.
DecimalMark Survey::common_mark() const {
  bool point = false;
  bool comma = false;
  for (const auto& [name, shape] : root_.members()) {
    if (shape->kinds_ == Shape::kNumber && shape->point_.needed != shape->comma_.needed) {
      (shape->point_.needed ? point : comma) = true;
    }
  }
  if (point != comma) {
    return point ? DecimalMark::Point : DecimalMark::Comma;
  }
  return point || delimiter == ';' ? DecimalMark::Unknown : DecimalMark::LikelyPoint;
}

DecimalMark Survey::mark_of(const Shape& shape, DecimalMark common) const {
  if (options_.decimal) {
    return *options_.decimal == '.' ? DecimalMark::Point : DecimalMark::Comma;
  }
  if (shape.point_.needed && shape.comma_.needed) {
    return DecimalMark::Unknown;
  }
  if (shape.point_.needed || shape.comma_.needed) {
    return shape.point_.needed ? DecimalMark::Point : DecimalMark::Comma;
  }
  if (shape.dotted_ && common == DecimalMark::Unknown) {
    return DecimalMark::Comma;
  }
  // Between commas, another column's `1,2` may be a list: too little to make `1.234` a thousand.
  if (common == DecimalMark::Comma && delimiter == ',' && shape.point_in_doubt_) {
    return DecimalMark::Unknown;
  }
  return common;
}

Schema Survey::schema() const {
  const DecimalMark common = common_mark();
  Schema columns;
  for (const auto& [name, shape] : root_.members()) {
    if (options_.op_column.empty() || !same_name(name, options_.op_column)) {
      columns.push_back({name, shape->type(mark_of(*shape, common))});
    }
  }
  return columns;
}

std::vector<Spelling> Survey::spellings(const Schema& columns) const {
  const DecimalMark common = common_mark();
  std::vector<Spelling> spellings(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (const Shape* shape = root_.find(columns[i].name)) {
      spellings[i] = {mark_of(*shape, common), shape->orders_ != 0 ? shape->orders_ : kAnyOrder};
    }
  }
  return spellings;
}

bool Survey::in_doubt() const {
  const DecimalMark common = common_mark();
  return std::ranges::any_of(root_.members(), [&](const Shape::Member& member) {
    const Shape& shape = *member.shape;
    const DecimalMark mark = mark_of(shape, common);
    return !shape.is_text() && ((shape.order_in_doubt_ && std::popcount(shape.orders_) > 1) ||
                                (shape.comma_in_doubt_ && mark <= DecimalMark::LikelyPoint) ||
                                (shape.point_in_doubt_ && mark == DecimalMark::Unknown));
  });
}

std::string Survey::describe() const {
  const DecimalMark common = common_mark();
  bool comma = false;
  std::string dates;
  for (const auto& [name, shape] : root_.members()) {
    comma |= shape->kinds_ == Shape::kNumber && mark_of(*shape, common) == DecimalMark::Comma;
    if (!shape->is_text() && (shape->orders_ == kDayFirst || shape->orders_ == kMonthFirst)) {
      dates += fmt::format(", {} first in \"{}\"", shape->orders_ == kDayFirst ? "day" : "month",
                           printable(name));
    }
  }
  return (comma ? ", decimal comma" : "") + dates;
}

}  // namespace tenon::io
