#include "connectors/formats/columnar/conversion.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "common/arrow/read_scalars.h"
#include "common/nested_encoding.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/exact.h"
#include "common/text/numbers.h"
#include "common/text/opaque.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

using Converted = std::optional<Datum>;
using Kind = NestedType::Kind;

Converted unchanged(Datum value, Arena& /*arena*/) {
  return value;
}

bool is_exact(const Type& type) {
  return type.is_integer() || type.id == TypeId::Decimal || type.id == TypeId::Boolean;
}

bool has_format(const Type& type, std::string_view prefix) {
  return type.nested && type.nested->format.starts_with(prefix);
}

bool is_binary(const Type& type) {
  return type.id == TypeId::Blob || has_format(type, "w:");
}

/// The least and the greatest unscaled value.
std::pair<Int128, Int128> range_of(const Type& type) {
  if (type.id == TypeId::Boolean) {
    return {0, 1};
  }
  if (type.id == TypeId::Decimal) {
    return {1 - kPowersOfTen[type.width], kPowersOfTen[type.width] - 1};
  }
  const auto most = static_cast<Int128>((UInt128{1} << ((8 * size_of(type.storage())) - 1)) - 1);
  return type.is_unsigned() ? std::pair(Int128{0}, (2 * most) + 1) : std::pair(-most - 1, most);
}

Conversion between_exact(const Type& from, const Type& to) {
  const Int128 factor = kPowersOfTen[std::abs(to.scale - from.scale)];
  return [from, factor, shrinks = to.scale < from.scale, range = range_of(to)](
             Datum value, Arena&) -> Converted {
    Int128 number = exact_value(from, value);
    if (shrinks) {
      if (number % factor != 0) {
        return std::nullopt;
      }
      number /= factor;
    } else if (factor != 1 && __builtin_mul_overflow(number, factor, &number)) {
      return std::nullopt;
    }
    return number < range.first || number > range.second ? Converted() : Datum::of(number);
  };
}

Conversion between_floats(const Type& from) {
  if (from.id == TypeId::Float) {
    return [](Datum value, Arena&) { return Datum::of<double>(value.as<float>()); };
  }
  return [](Datum value, Arena&) {
    const auto narrow = static_cast<float>(value.as<double>());
    return std::isinf(narrow) == std::isinf(value.as<double>()) ? Datum::of(narrow) : Converted();
  };
}

/// With `must_return`, the result has to lead back to the same value.
Conversion through_text(const Type& from, const Type& to, bool must_return) {
  return [=](Datum value, Arena& arena) -> Converted {
    const std::string text = format_value(from, value);
    const Converted result = parse_value(to, arena.copy(text), arena);
    if (result && must_return && text != "-0.0") {
      const Converted back = parse_value(from, format_value(to, *result), arena);
      return back && format_value(from, *back) == text ? result : std::nullopt;
    }
    return result;
  };
}

Converted date_to_timestamp(Datum value, Arena& /*arena*/) {
  const auto days = value.as<int32_t>();
  if (!is_finite_date(days)) {
    return Datum::of(days < 0 ? -kInfiniteTimestamp : kInfiniteTimestamp);
  }
  return checked_timestamp(days, 0).transform(Datum::of<int64_t>);
}

Converted timestamp_to_date(Datum value, Arena& /*arena*/) {
  const auto micros = value.as<int64_t>();
  if (!is_finite_timestamp(micros)) {
    return Datum::of(micros < 0 ? -kInfiniteDate : kInfiniteDate);
  }
  return micros % kMicrosPerDay == 0 ? Datum::of(micros / kMicrosPerDay) : Converted();
}

Conversion time_of_day(const Type& from) {
  return [from](Datum value, Arena& /*arena*/) {
    const bool is_finer =
        has_format(from, "ttn") && arrow_c::load<int64_t>(value.bytes().data(), 0) % 1000 != 0;
    return is_finer ? Converted()
                    : Datum::of(micros_of_arrow_time(from.nested->format, value.bytes()));
  };
}

Converted bytes_to_uuid(Datum value, Arena& /*arena*/) {
  if (value.bytes().size() != sizeof(UInt128)) {
    return std::nullopt;
  }
  return Datum::of(arrow_c::swap_bytes(arrow_c::load<UInt128>(value.bytes().data(), 0)));
}

/// How each child of the declared type is made from a child of the file's.
struct ChildConversion {
  size_t source = 0;
  Conversion convert;
};

Converted convert_items(const NestedType& from, const NestedType& to,
                        const std::vector<ChildConversion>& children, Datum value, Arena& arena) {
  const NestedView source(from, value.bytes());
  const bool is_struct = to.kind == Kind::Struct;
  std::vector<Converted> items(is_struct ? children.size() : source.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const ChildConversion& child = children[i % children.size()];
    if (const Converted item = source[is_struct ? child.source : i]) {
      items[i] = child.convert(*item, arena);
      if (!items[i]) {
        return std::nullopt;
      }
    }
  }
  return Datum::of_bytes(encode_nested(to, items, arena));
}

/// Refuses each value that does not come back from `to` as it was.
Conversion reversible(const Type& from, const Type& to) {
  Conversion forth = find_conversion(from, to);
  Conversion back = find_conversion(to, from);
  if (!forth || !back) {
    return {};
  }
  return [from, forth = std::move(forth), back = std::move(back)](Datum value, Arena& arena) {
    const Converted result = forth(value, arena);
    const Converted again = result ? back(*result, arena) : std::nullopt;
    return again && format_value(from, *again) == format_value(from, value) ? result : std::nullopt;
  };
}

Converted bytes_to_text(Datum value, Arena& /*arena*/) {
  return is_utf8(value.bytes()) ? value : Converted();
}

/// A declaration asks for rounding, casts and UTC. A type that `is_inferred` from an earlier file
/// asks for nothing, so its items may not change.
Conversion between_items(const Type& from, const Type& to, bool is_inferred) {
  if (is_binary(from) && to.id == TypeId::Varchar) {
    return bytes_to_text;
  }
  if (!is_inferred || from == to || has_format(from, "n")) {
    return find_conversion(from, to);
  }
  if (from.is_timestamp() && to.is_timestamp()) {
    return {};
  }
  const bool may_change = to.is_floating() || (from.id == TypeId::Varchar && !to.is_bytes());
  return may_change ? reversible(from, to) : find_conversion(from, to);
}

Conversion between_nested(const Type& from, const Type& to) {
  const NestedType& source = *from.nested;
  const NestedType& target = *to.nested;
  const bool format_matters =
      target.kind == Kind::Other || target.kind == Kind::Union || has_format(to, "+w:");
  if (source.kind != target.kind || (format_matters && source.format != target.format)) {
    return {};
  }
  if (target.kind == Kind::Other) {
    return unchanged;
  }
  std::vector<std::string_view> names;
  names.reserve(source.children.size());
  for (const Field& child : source.children) {
    names.push_back(child.name);
  }
  const std::optional<std::vector<size_t>> places = match_children(target, names);
  if (!places) {
    return {};
  }
  const bool is_inferred = !target.child_spellings.empty();
  std::vector<ChildConversion> children;
  for (const size_t place : *places) {
    const Type& item = target.children[children.size()].type;
    children.push_back({place, between_items(source.children[place].type, item, is_inferred)});
    if (!children.back().convert) {
      return {};
    }
  }
  return [from, to, children = std::move(children)](Datum value, Arena& arena) {
    return convert_items(*from.nested, *to.nested, children, value, arena);
  };
}

Conversion between_numbers(const Type& from, const Type& to) {
  if (is_exact(from) && is_exact(to)) {
    return between_exact(from, to);
  }
  if (from.is_floating() && to.is_floating()) {
    return between_floats(from);
  }
  if (from.is_numeric() && to.is_numeric()) {
    return through_text(from, to, from.is_floating());
  }
  const bool is_carried_number = has_format(from, "e") || has_format(from, "d:");
  return is_carried_number && to.is_floating() ? through_text(from, to, false) : Conversion();
}

}  // namespace

Conversion find_conversion(const Type& from, const Type& to) {
  const bool is_string = to.id == TypeId::Varchar || to.id == TypeId::Blob;
  const bool is_text = from.id == TypeId::Varchar || from.id == TypeId::Json;
  if (from == to || has_format(from, "n") || ((is_binary(from) || is_text) && is_string)) {
    return unchanged;
  }
  // The text of a time says whether it is local.
  if (from.is_moment() && to.is_moment() && (to.zone != nullptr || to.id == TypeId::TimestampNs)) {
    return through_text(from, to, false);
  }
  if (from.is_timestamp() && to.is_timestamp()) {
    return unchanged;
  }
  if (is_arrow_time(from) && to.id == TypeId::Time) {
    return time_of_day(from);
  }
  if (to.nested) {
    return from.nested ? between_nested(from, to) : Conversion();
  }
  if (from.id == TypeId::Varchar) {
    return [to](Datum value, Arena& arena) { return parse_value(to, value.bytes(), arena); };
  }
  const bool is_duration = has_format(from, "tD") && !has_format(from, "tDn");
  if (to.id == TypeId::Varchar || (is_duration && to.id == TypeId::Interval)) {
    return through_text(from, to, false);
  }
  if (is_binary(from) && to.id == TypeId::Uuid) {
    return bytes_to_uuid;
  }
  if (from.id == TypeId::Date && to.is_timestamp()) {
    return date_to_timestamp;
  }
  if (from.is_timestamp() && to.id == TypeId::Date) {
    return timestamp_to_date;
  }
  return between_numbers(from, to);
}

}  // namespace tenon::io
