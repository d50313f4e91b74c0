#include "binder/typing/coercion.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "binder/typing/node.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/exact.h"
#include "functions/decimal.h"
#include "functions/range.h"

namespace tenon::typing {
namespace {

using enum TypeId;

constexpr int kCostOfAnyType = 5;
constexpr int kCostOfReadingLiteral = 20;
/// A literal that fits is cheaper to cast than any column.
constexpr int kDiscountForLiteral = 90;

/// Ranks the targets of a cast.
int cost_of_reaching(TypeId to) {
  switch (to) {
    case BigInt:
      return 101;
    case Integer:
      return 102;
    case HugeInt:
      return 103;
    case Double:
      return 104;
    case Decimal:
      return 105;
    case TimestampNs:
      return 119;
    case Timestamp:
      return 120;
    case TimestampTz:
      return 123;
    case Varchar:
      return 149;
    case Json:
      return 150;
    case AnyList:
    case AnyStruct:
    case AnyMap:
      return 160;
    default:
      return 110;
  }
}

bool widens(const Type& from, TypeId to) {
  if (from.is_integer()) {
    return Type(to).is_integer() ? range_of(to).contains(range_of(from)) : Type(to).is_numeric();
  }
  switch (from.id) {
    case Null:
      return true;
    case Decimal:
    case Float:
      return Type(to).is_floating();
    case Date:
    case Timestamp:
      return Type(to).is_timestamp() || to == TimestampNs;
    case TimestampNs:
      return to == Timestamp;
    default:
      return false;
  }
}

bool fits(const Value& literal, const Type& to) {
  return to.is_floating() ||
         (to.is_integer() && range_of(to).contains(exact_value(literal.type(), literal.datum())));
}

/// If 38 digits are too few, two DECIMALs give up scale, and a DECIMAL beside an integer does not.
Type wider_decimal(const Type& left, const Type& right, bool keep_scale) {
  const int whole = std::max(Digits(left).whole(), Digits(right).whole());
  const int scale = std::max(left.scale, right.scale);
  const int width = std::min(whole + scale, kWidestDecimal);
  return Type::decimal(width, keep_scale ? scale : width - whole);
}

std::optional<Type> signed_type_for(const Type& left, const Type& right) {
  for (const TypeId wider : {SmallInt, Integer, BigInt, HugeInt}) {
    if (range_of(wider).contains(range_of(left)) && range_of(wider).contains(range_of(right))) {
      return wider;
    }
  }
  return std::nullopt;
}

bool is_of_kind(const Type& type, TypeId kind) {
  return kind == AnyList     ? is_list(type)
         : kind == AnyStruct ? is_struct(type)
                             : kind == AnyMap && is_map(type);
}

/// Anything can be JSON, and at no cost unless it must be parsed.
int cost_of_json(const Candidate& from) {
  constexpr int kCostOfParsing = 161;
  if (from.untyped) {
    return 0;
  }
  return from.type.id == Null      ? cost_of_reaching(Json)
         : from.type.id == Varchar ? kCostOfParsing
                                   : 0;
}

using Combine = std::function<std::optional<Type>(const Type&, const Type&)>;

/// Child by child. A STRUCT has the fields of both.
std::optional<Type> combined(const Type& left, const Type& right, const Combine& combine) {
  if (left.nested->kind != right.nested->kind || left.nested->kind > NestedType::Kind::Map) {
    return std::nullopt;
  }
  Schema children = left.nested->children;
  for (const auto& [index, child] : std::views::enumerate(right.nested->children)) {
    const auto is_named = [&](const Field& own) { return same_name(own.name, child.name); };
    const auto own =
        is_struct(left) ? std::ranges::find_if(children, is_named) : children.begin() + index;
    if (own == children.end()) {
      children.push_back(child);
    } else if (const std::optional<Type> type = combine(own->type, child.type)) {
      own->type = *type;
    } else {
      return std::nullopt;
    }
  }
  return is_list(left)  ? list_type(children[0].type)
         : is_map(left) ? map_type(children[0].type, children[1].type)
                        : struct_type(std::move(children));
}

/// For two that differ, neither of them a literal that could adopt the other.
std::optional<Type> wider_rich_type(const Type& left, const Type& right) {
  if (left.id == Json || right.id == Json) {
    return Json;
  }
  if (is_arrow_null(left) || is_arrow_null(right)) {
    return is_arrow_null(left) ? right : left;
  }
  if (left.nested && right.nested) {
    return combined(left, right,
                    [](const Type& one, const Type& other) { return wider_type(one, other); });
  }
  // DuckDB refuses a TIMESTAMPTZ here even in UTC. But a file's instants become a TIMESTAMP_NS by
  // their digits alone, and must still meet other instants.
  const bool has_zone = left.zone != nullptr || right.zone != nullptr;
  return left.is_moment() && right.is_moment() && !has_zone ? std::optional<Type>(TimestampNs)
                                                            : std::nullopt;
}

/// The type to which equality casts a pair that has no wider type.
Type forced_type(const Type& left, const Type& right) {
  if (left.id == Varchar || right.id == Varchar) {
    return left.id == Varchar ? right : left;
  }
  if (left.id == Uuid || right.id == Uuid) {
    return Uuid;
  }
  if (left.id == Time || right.id == Time) {
    const Type& other = left.id == Time ? right : left;
    return other.is_moment() || other.nested ? other : Type(Time);
  }
  return left.id > right.id ? left : right;
}

/// The same for the parts of two nested values, where text outranks numbers and times.
Type forced_part(const Type& left, const Type& right) {
  if (const std::optional<Type> wider = wider_type(left, right)) {
    return *wider;
  }
  if (left.nested && right.nested) {
    return combined(left, right, forced_part).value_or(left);
  }
  const Type forced = forced_type(left, right);
  const bool outranks_text = forced.nested || forced.id == Uuid || forced.id == Blob;
  return (left.id == Varchar || right.id == Varchar) && !outranks_text ? Varchar : forced;
}

/// Beside these, JSON is read as a value of their type. All others are written as JSON.
bool reads_json(const Candidate& other) {
  const Type type = seen_type(other.type);
  return !other.untyped && (type.is_numeric() || type.is_moment() || type.id == Boolean ||
                            type.id == Time || type.id == Interval);
}

}  // namespace

Candidate::Candidate(const Expr& expr)
    : type(expr.type),
      literal(expr.literal && (type.is_integer() || type.id == Varchar) ? &expr.constant : nullptr),
      untyped(expr.untyped) {}

std::optional<int> implicit_cast_cost(const Candidate& from, TypeId to) {
  if (to == Null) {
    return kCostOfAnyType;
  }
  if (to == Json && !from.is_string_literal()) {
    return cost_of_json(from);
  }
  if (from.type.is_json()) {
    return to == Varchar ? std::optional(1) : std::nullopt;
  }
  if (from.untyped && to == Varchar) {
    return 1;
  }
  if (from.untyped && to != Decimal) {
    // Ranked, since there is no value that could be cast to settle a tie.
    return to == Timestamp ? cost_of_reaching(Decimal) : cost_of_reaching(to);
  }
  if (from.is_string_literal()) {
    return to == Decimal ? std::nullopt : std::optional(to == Varchar ? 1 : kCostOfReadingLiteral);
  }
  if (from.type.id == to || is_of_kind(from.type, to)) {
    return 0;
  }
  if (from.is_integer_literal() && fits(*from.literal, to)) {
    return cost_of_reaching(to) - kDiscountForLiteral;
  }
  return widens(from.type, to) ? std::optional(cost_of_reaching(to)) : std::nullopt;
}

std::optional<Type> wider_type(const Candidate& left, const Candidate& right) {
  if (left.type == right.type || right.type.id == Null) {
    return left.type;
  }
  if (left.type.id == Null) {
    return right.type;
  }
  if (left.takes_any_type() || right.takes_any_type()) {
    return seen_type(left.takes_any_type() ? right.type : left.type);
  }
  if (seen_type(left.type).id != left.type.id || seen_type(right.type).id != right.type.id) {
    return wider_type(seen_type(left.type), seen_type(right.type));
  }
  const auto is_rich = [](const Type& type) {
    return type.nested || type.id == Json || type.id == TimestampNs;
  };
  if (is_rich(left.type) || is_rich(right.type)) {
    return wider_rich_type(left.type, right.type);
  }
  if (left.is_integer_literal() != right.is_integer_literal()) {
    const bool on_left = left.is_integer_literal();
    const Type& other = on_left ? right.type : left.type;
    if (fits(on_left ? *left.literal : *right.literal, other)) {
      return other;
    }
  }
  const auto holds = [](const Type& wide, const Type& narrow) {
    return widens(narrow, wide.id) || (narrow.id == Boolean && wide.is_integer());
  };
  if (left.type.id == Decimal && right.type.id == Decimal) {
    return wider_decimal(left.type, right.type, false);
  }
  if (holds(left.type, right.type) || holds(right.type, left.type)) {
    const Type& wide = holds(left.type, right.type) ? left.type : right.type;
    return wide.id == Decimal ? wider_decimal(left.type, right.type, true) : wide;
  }
  const bool integers = left.type.is_integer() && right.type.is_integer();
  return integers ? signed_type_for(left.type, right.type) : std::nullopt;
}

std::optional<Type> comparison_type(const Candidate& left, const Candidate& right,
                                    Comparison kind) {
  if (left.type.id == Json && reads_json(right)) {
    return seen_type(right.type);
  }
  if (right.type.id == Json && reads_json(left)) {
    return seen_type(left.type);
  }
  std::optional<Type> type = wider_type(left, right);
  if (!type && kind == Comparison::Equality) {
    return left.type.nested && right.type.nested ? forced_part(left.type, right.type)
                                                 : forced_type(left.type, right.type);
  }
  if (left.type.id == Decimal && right.type.id == Decimal) {
    return wider_decimal(left.type, right.type, true);
  }
  return type;
}

}  // namespace tenon::typing
