#include "common/arrow/widening.h"

#include <array>

#include "common/error.h"
#include "common/nested_type.h"
#include "common/text/calendar.h"
#include "common/text/exact.h"
#include "common/text/numbers.h"
#include "common/text/opaque.h"

namespace tenon {
namespace {

/// Before the decimal point.
int whole_digits(const Type& type) {
  if (type.id == TypeId::Decimal) {
    return type.width - type.scale;
  }
  constexpr std::array kDigitsOfBytes = {0, 3, 5, 0, 10, 0, 0, 0, 19};
  return type.id == TypeId::UBigInt ? 20 : kDigitsOfBytes.at(size_of(type.storage()));
}

Datum as_timestamp(int32_t days) {
  if (!is_finite_date(days)) {
    return Datum::of(days < 0 ? -kInfiniteTimestamp : kInfiniteTimestamp);
  }
  const std::optional<int64_t> micros = checked_timestamp(days, 0);
  if (!micros) {
    throw Error(ErrorKind::Input, "a date is out of the range of TIMESTAMP");
  }
  return Datum::of(*micros);
}

Datum as_nanos(Datum micros) {
  const std::optional<int64_t> nanos = checked_nanos(micros.as<int64_t>());
  if (!nanos) {
    throw Error(ErrorKind::Input, "a time is out of the range of TIMESTAMP_NS");
  }
  return Datum::of(*nanos);
}

Datum widened(Datum value, const Type& from, const Type& to) {
  if (to.id == TypeId::TimestampNs) {
    return as_nanos(from.id == TypeId::Date ? as_timestamp(value.as<int32_t>()) : value);
  }
  if (from.id == TypeId::Date) {
    return as_timestamp(value.as<int32_t>());
  }
  if (to.id == TypeId::Time) {
    return Datum::of(micros_of_arrow_time(from.nested->format, value.bytes()));
  }
  if (from.id == TypeId::Float) {
    return Datum::of<double>(value.as<float>());
  }
  const Int128 number = exact_value(from, value);
  if (to.is_floating()) {
    const auto real = static_cast<double>(static_cast<int64_t>(number));
    return to.id == TypeId::Double ? Datum::of(real) : Datum::of(static_cast<float>(real));
  }
  return Datum::of(number * kPowersOfTen[to.scale - from.scale]);
}

}  // namespace

bool widens(const Type& from, const Type& to) {
  const size_t size = size_of(from.storage());
  if (to.id == TypeId::Decimal) {
    return from != to && (from.is_integer() || from.id == TypeId::Decimal) &&
           from.scale <= to.scale && whole_digits(from) <= whole_digits(to);
  }
  if (from.id == TypeId::Decimal) {
    // Which is how Arrow holds a HUGEINT.
    return from.scale == 0 && to.id == TypeId::HugeInt;
  }
  if (from.is_integer() && to.is_numeric()) {
    return size < size_of(to.storage()) && (from.is_unsigned() || !to.is_unsigned());
  }
  return (from.id == TypeId::Float && to.id == TypeId::Double) ||
         (from.id == TypeId::Date && to.is_timestamp()) ||
         ((from.id == TypeId::Date || from.is_timestamp()) && to.id == TypeId::TimestampNs) ||
         (is_arrow_time(from) && to.id == TypeId::Time);
}

Column widened(const Column& column, size_t rows, const Type& from, const Type& to) {
  ColumnBuilder builder(to.storage());
  builder.reserve(rows);
  for (size_t row = 0; row < rows; ++row) {
    builder.append_datum(
        column.datum_at(row).transform([&](Datum value) { return widened(value, from, to); }));
  }
  return builder.finish();
}

}  // namespace tenon
