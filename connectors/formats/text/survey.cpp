#include "connectors/formats/text/survey.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::io {
namespace {

DecimalMark mark_of(char mark) {
  return mark == '.' ? DecimalMark::Point : DecimalMark::Comma;
}

bool is_settled(DecimalMark mark) {
  return mark >= DecimalMark::Point;
}

}  // namespace

Survey Survey::of_spellings(const TextOptions& options) {
  Survey survey(options);
  survey.infers_ = false;
  return survey;
}

void Survey::watch(const Field& column, bool is_guessed) {
  const Type& type = column.type;
  if (type.is_numeric() || type.is_moment()) {
    root_.member(column.name) = Shape(type, is_guessed);
  }
}

Shape* Survey::column(std::string_view name, bool is_json_key) {
  if (!infers_) {
    return root_.find(name) == nullptr ? nullptr : &root_.member(name);
  }
  Shape& shape = root_.member(name, is_json_key);
  if (root_.members().size() > limits::kColumns) {
    throw Error(ErrorKind::Limit, fmt::format("{} has more than {} columns",
                                              printable(options_.path), limits::kColumns));
  }
  if (options_.all_varchar) {
    shape.see(Shape::kText);
  }
  return &shape;
}

Survey::Neighbours Survey::neighbours() const {
  Neighbours others;
  for (const auto& [name, shape] : root_.members()) {
    if (shape->kinds_ == Shape::kNumber && shape->point_.needed != shape->comma_.needed) {
      (shape->point_.needed ? others.point : others.comma) = true;
    }
  }
  return others;
}

Spelling Survey::spelling_of(const Shape& shape, Neighbours others) const {
  Spelling spelling{.orders = shape.orders_ != 0 ? shape.orders_ : kAnyOrder};
  const bool is_point_doubtful = delimiter == ';' || others.comma;
  if (options_.decimal) {
    spelling.mark = mark_of(*options_.decimal);
  } else if (shape.point_.needed && shape.comma_.needed) {
    spelling.mark = DecimalMark::Unknown;
  } else if (shape.point_.needed || shape.comma_.needed) {
    spelling.mark = shape.point_.needed ? DecimalMark::Point : DecimalMark::Comma;
  } else if (shape.dotted_ && is_point_doubtful && (others.comma || !others.point)) {
    spelling.mark = DecimalMark::Comma;
  } else {
    // Only between commas is `1.000` in a column of integers more likely 1 than a thousand.
    const bool may_be_grouped = shape.declared_integer_ && delimiter != ',' && delimiter != 0;
    if (is_point_doubtful || may_be_grouped) {
      spelling.mark = DecimalMark::Unknown;
    }
    if (others.point != others.comma) {
      spelling.hearsay.mark = others.point ? '.' : ',';
      spelling.hearsay.may_group = delimiter != (others.point ? ';' : ',');
    }
  }
  return spelling;
}

Spelling Survey::spelling(std::string_view column) const {
  const Shape* shape = root_.find(column);
  if (shape != nullptr && shape->grouped_to_fit_ && delimiter == ';') {
    options_.warnings->add("grouping", column, [&] {
      return fmt::format(
          "{}: the commas in column \"{}\" are read as setting off thousands; say "
          "WITH (decimal = '.') if that is right, and else WITH (decimal = ',')",
          printable(options_.path), printable(column));
    });
  }
  return shape == nullptr ? Spelling{} : spelling_of(*shape, neighbours());
}

bool Survey::has_open_mark(const Shape& shape, const Spelling& spelling) {
  const auto is_told = [&](char mark) {
    return spelling.hearsay.may_group || spelling.hearsay.mark == mark;
  };
  return !shape.is_text() &&
         ((shape.comma_in_doubt_ && !is_settled(spelling.mark) && !is_told(',')) ||
          (shape.point_in_doubt_ && spelling.mark == DecimalMark::Unknown && !is_told('.')));
}

bool Survey::has_open_order(const Shape& shape) {
  return !shape.is_text() && shape.order_in_doubt_ && std::popcount(shape.orders_) > 1;
}

bool Survey::in_doubt() const {
  const Neighbours others = neighbours();
  for (size_t i = 0; i < columns().size(); ++i) {
    const Shape& shape = *columns()[i].shape;
    const Record record = i < records_.size() && !shape.is_text() ? records_[i] : Record{};
    const Spelling spelling = spelling_of(shape, others);
    const bool is_mark_open =
        has_open_mark(shape, spelling) || (record.had_open_mark && !is_settled(spelling.mark));
    const bool is_order_open = has_open_order(shape) || record.had_open_order;
    if ((is_mark_open && !record.mark) ||
        (is_order_open && std::popcount<DateOrders>(record.orders & shape.orders_) > 1)) {
      return true;
    }
  }
  return false;
}

void Survey::end_file() {
  if (columns().empty()) {
    return;
  }
  const Neighbours others = neighbours();
  if (files_ == 0) {
    description_ = describe_file(others);
  }
  records_.resize(columns().size());
  for (size_t i = 0; i < records_.size(); ++i) {
    Shape& shape = *columns()[i].shape;
    const Spelling spelling = spelling_of(shape, others);
    keep(shape, spelling, records_[i]);
    settle_type(shape, spelling, others, records_[i]);
  }
  delimiter = 0;
  ++files_;
}

void Survey::keep(const Shape& shape, const Spelling& spelling, Record& record) const {
  if (files_ == 0) {
    record.first = spelling;
  }
  if (is_settled(spelling.mark)) {
    const bool agrees =
        !record.mark || (record.mark == spelling.mark && record.delimiter == delimiter);
    record.mark = agrees ? spelling.mark : DecimalMark::Unknown;
    record.delimiter = delimiter;
  }
  record.orders &= shape.orders_;
  record.had_open_mark |= has_open_mark(shape, spelling);
  record.had_open_order |= has_open_order(shape);
}

/// Leaves in the shape only what this file means for the type.
void Survey::settle_type(Shape& shape, const Spelling& spelling, Neighbours others,
                         Record& record) const {
  const bool has_quoted_commas = delimiter == ',' && !options_.decimal && shape.comma_.needed;
  record.has_quoted_commas |= has_quoted_commas;
  const Type type = shape.number_type(spelling.hearsay.may_group ? mark_of(spelling.hearsay.mark)
                                                                 : spelling.mark);
  // Beside numbers with points, `"1,2"` is a list.
  if (type.id == TypeId::Varchar || shape.orders_ == 0 || (has_quoted_commas && others.point)) {
    shape.see(Shape::kText);
  }
  shape.point_ = shape.comma_ = {.fractional = type.id == TypeId::Double};
  shape.point_in_doubt_ = shape.comma_in_doubt_ = shape.dotted_ = shape.order_in_doubt_ = false;
  shape.orders_ = kAnyOrder;
}

std::string Survey::describe_file(Neighbours others) const {
  bool comma = false;
  std::string dates;
  for (const auto& [name, shape] : columns()) {
    comma |=
        shape->kinds_ == Shape::kNumber && spelling_of(*shape, others).mark == DecimalMark::Comma;
    if (!shape->is_text() && (shape->orders_ == kDayFirst || shape->orders_ == kMonthFirst)) {
      dates += fmt::format(", {} first in \"{}\"", shape->orders_ == kDayFirst ? "day" : "month",
                           printable(name));
    }
  }
  return (comma ? ", decimal comma" : "") + dates;
}

std::string Survey::doubt_about(const Field& column, const Shape& shape, const Record& record) {
  if (column.type.id != TypeId::Double) {
    return {};
  }
  std::string reason;
  if (record.has_quoted_commas) {
    reason = "with decimal commas between commas; say WITH (decimal = ',') if that is right";
  } else if (!shape.exponent_.empty() && !shape.has_fraction_) {
    reason = fmt::format("although '{}' may be a code", shape.exponent_);
  } else if (!shape.too_precise_.empty()) {
    reason = fmt::format("which rounds '{}'", printable(shape.too_precise_));
  } else {
    return {};
  }
  return fmt::format(
      "column \"{0}\" is read as DOUBLE, {1}; to keep its text, say "
      "WITH (types = {{'{0}': 'VARCHAR'}})",
      printable(column.name), reason);
}

std::vector<Survey::Found> Survey::found() const {
  std::vector<std::string> names;
  names.reserve(records_.size());
  for (const Shape::Member& member : std::span(columns()).first(records_.size())) {
    names.push_back(member.name);
  }
  names = distinct_names(names);
  std::vector<Found> found;
  for (size_t i = 0; i < records_.size(); ++i) {
    const auto& [key, shape] = columns()[i];
    if (!options_.op_column.empty() && same_name(key, options_.op_column)) {
      continue;
    }
    const Record& record = records_[i];
    Spelling::Hearsay agreed{.orders = record.orders != 0 ? record.orders : kAnyOrder};
    if (is_settled(record.mark.value_or(DecimalMark::Unknown))) {
      agreed.mark = record.mark == DecimalMark::Point ? '.' : ',';
      agreed.may_group = true;
    }
    const Field field{names[i], shape->type()};
    found.push_back(
        {field, key, record.first, agreed, record.delimiter, doubt_about(field, *shape, record)});
  }
  return found;
}

}  // namespace tenon::io
