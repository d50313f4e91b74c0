#include "functions/casts.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/binary.h"
#include "common/text/convert.h"
#include "common/text/numbers.h"
#include "functions/moment.h"
#include "functions/rich_casts.h"

namespace tenon {
namespace {

using namespace functions;

template <auto Implementation>
constexpr Native kNative = &ThunkOf<Implementation>::run;

Checked<Datum> from_text(const Call& call, Text text) {
  const std::optional<Datum> value = parse_value(call.site.result, text, call.arena());
  if (!value) {
    return trap("text that cannot be converted");
  }
  return *value;
}

Text to_text(const Call& call, Datum value) {
  if (call.type(0).is_bytes()) {
    return call.arena().copy(format_blob(value.bytes()));
  }
  std::array<char, kLongestFixedText> text;
  return call.arena().copy({text.data(), format_fixed(call.type(0), value, text.data())});
}

template <typename T>
bool is_not_zero(T value) {
  return value != 0;
}

Checked<Int128> exact_to_exact(const Call& call, Int128 value) {
  if (call.type(0).id == TypeId::Boolean && call.site.result.scale == call.site.result.width) {
    return value;  // Where a DECIMAL cannot hold 1, DuckDB makes TRUE its least step.
  }
  const std::optional<Int128> shifted =
      shift_decimal(value, call.site.result.scale - call.type(0).scale);
  if (!shifted || !range_of(call.site.result).contains(*shifted)) {
    return trap(kOutOfRange);
  }
  return *shifted;
}

/// DuckDB converts 128 bits by halves, which can round twice.
template <typename T>
T whole_to_floating(const Type& type, Int128 value) {
  if (type.storage() != Storage::Int128) {
    return static_cast<T>(value);
  }
  const auto low = static_cast<uint64_t>(value);
  const auto high = static_cast<int64_t>(value >> 64);
  return static_cast<T>(high == -1
                            ? -static_cast<double>(~low) - 1
                            : static_cast<double>(low) + (static_cast<double>(high) * 0x1p64));
}

template <typename T>
T exact_to_floating(const Call& call, Int128 value) {
  constexpr Int128 kLargestExact = Int128{1} << std::numeric_limits<T>::digits;
  const Type& type = call.type(0);
  const auto unit = static_cast<T>(double_power_of_ten(type.scale));
  if (type.scale == 0 || (value >= -kLargestExact && value <= kLargestExact)) {
    return whole_to_floating<T>(type, value) / unit;
  }
  return whole_to_floating<T>(type, value / kPowersOfTen[type.scale]) +
         (whole_to_floating<T>(type, value % kPowersOfTen[type.scale]) / unit);
}

/// Rounds half to even.
template <typename T>
Checked<Int128> floating_to_integer(const Call& call, T value) {
  const Range range = range_of(call.site.result);
  const double rounded = std::nearbyint(double{value});
  if (!(value >= static_cast<double>(range.low) && rounded < static_cast<double>(range.high) + 1)) {
    return trap(kOutOfRange);
  }
  return static_cast<Int128>(rounded);
}

/// Rounds half away from zero.
template <typename T>
Checked<Int128> floating_to_decimal(const Call& call, T value) {
  const Type& type = call.site.result;
  const double rounded = std::round(value * double_power_of_ten(type.scale));
  if (!(std::abs(rounded) < double_power_of_ten(type.width))) {
    return trap(kOutOfRange);
  }
  const auto unscaled = static_cast<Int128>(static_cast<T>(rounded));
  if (!range_of(type).contains(unscaled)) {
    return trap(kOutOfRange);
  }
  return unscaled;
}

double widen(float value) {
  return value;
}

Checked<float> narrow(double value) {
  if (std::isfinite(value) && std::isinf(static_cast<float>(value))) {
    return trap(kOutOfRange);
  }
  return static_cast<float>(value);
}

int32_t to_date(Moment moment) {
  return moment.infinity != 0 ? moment.infinity * kInfiniteDate : static_cast<int32_t>(moment.days);
}

Checked<int64_t> to_timestamp(Moment moment) {
  return as_timestamp(moment);
}

Datum unchanged(Datum value) {
  return value;
}

Text uuid_to_blob(const Call& call, UInt128 uuid) {
  char* bytes = call.arena().allocate(sizeof uuid);
  std::reverse_copy(reinterpret_cast<char*>(&uuid), reinterpret_cast<char*>(&uuid + 1), bytes);
  return {bytes, sizeof uuid};
}

Checked<UInt128> blob_to_uuid(Text bytes) {
  UInt128 uuid = 0;
  if (bytes.size() != sizeof uuid) {
    return trap("a BLOB that is not 16 bytes long");
  }
  std::ranges::reverse_copy(bytes, reinterpret_cast<char*>(&uuid));
  return uuid;
}

template <typename T>
Native from_floating(const Type& to) {
  if (to.id == TypeId::Boolean) {
    return kNative<is_not_zero<T>>;
  }
  if (to.id == TypeId::Decimal) {
    return kNative<floating_to_decimal<T>>;
  }
  if (to.is_floating()) {
    return to.id == TypeId::Double ? kNative<widen> : kNative<narrow>;
  }
  return to.is_integer() ? kNative<floating_to_integer<T>> : nullptr;
}

Native from_exact(const Type& to) {
  if (to.id == TypeId::Boolean) {
    return kNative<is_not_zero<Int128>>;
  }
  if (to.is_floating()) {
    return to.id == TypeId::Double ? kNative<exact_to_floating<double>>
                                   : kNative<exact_to_floating<float>>;
  }
  return is_exact(to) ? kNative<exact_to_exact> : nullptr;
}

/// Bounds the result of a cast between exact types, if that fits 128 bits.
std::optional<Range> shifted_range(const Argument& from, const Type& to) {
  const std::optional<Int128> low = shift_decimal(from.range.low, to.scale - from.type.scale);
  const std::optional<Int128> high = shift_decimal(from.range.high, to.scale - from.type.scale);
  return low && high ? std::optional(Range{*low, *high}) : std::nullopt;
}

/// For the pairs whose types alone decide it.
bool always_succeeds(const Type& from, const Type& to) {
  if (find_cast(from, to) == nullptr || from.id == TypeId::Varchar) {
    return false;
  }
  return to.id == TypeId::Varchar || to.id == TypeId::Boolean || to.id == TypeId::Double ||
         (is_exact(from) && to.id == TypeId::Float) || from.is_timestamp() ||
         from.id == TypeId::Uuid;
}

}  // namespace

bool cast_changes_nothing(const Type& from, const Type& to) {
  if (from.nested && to.nested && from.nested->kind == to.nested->kind && from != to &&
      from.nested->kind <= NestedType::Kind::Map) {
    return std::ranges::equal(from.nested->children, to.nested->children,
                              [&](const Field& own, const Field& other) {
                                return (!is_struct(to) || same_name(own.name, other.name)) &&
                                       cast_changes_nothing(own.type, other.type);
                              });
  }
  // These hold only NULLs.
  return from == to || from.id == TypeId::Null || is_arrow_null(from) ||
         (from.is_timestamp() && to.is_timestamp() && from.zone == nullptr && to.zone == nullptr) ||
         (from.is_json() && to.id == TypeId::Json) ||
         (from.id == TypeId::Json && to.id == TypeId::Varchar);
}

Caster::Caster(const Type& from, const Type& to, bool tries)
    : site_{.arguments = {{from, range_of(from)}}, .result = to, .tries = tries},
      native_(find_cast(from, to)) {
  specialise_cast(site_);
}

Checked<std::optional<Datum>> Caster::apply(CallContext& context, Datum value) const {
  const Outcome outcome = native_(&context, &site_, std::array{value}.data(), &value);
  if (outcome == Outcome::Trap && context.has_failed) {
    std::rethrow_exception(context.failure);
  }
  if (outcome == Outcome::Trap) {
    return trap("a part that cannot be converted");
  }
  return outcome == Outcome::Value ? std::optional(value) : std::nullopt;
}

Native find_cast(const Type& from, const Type& to) {
  if (cast_changes_nothing(from, to)) {
    return kNative<unchanged>;
  }
  if (is_rich_cast(from, to)) {
    return find_rich_cast(from, to);
  }
  if (from.id == TypeId::Varchar || to.id == TypeId::Varchar) {
    return from.id == TypeId::Varchar ? kNative<from_text> : kNative<to_text>;
  }
  if (is_exact(from)) {
    return from_exact(to);
  }
  switch (from.id) {
    case TypeId::Float:
      return from_floating<float>(to);
    case TypeId::Double:
      return from_floating<double>(to);
    case TypeId::Date:
      return to.is_timestamp() ? kNative<to_timestamp> : nullptr;
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return to.id == TypeId::Date ? kNative<to_date> : nullptr;
    case TypeId::Uuid:
      return to.id == TypeId::Blob ? kNative<uuid_to_blob> : nullptr;
    case TypeId::Blob:
      return to.id == TypeId::Uuid ? kNative<blob_to_uuid> : nullptr;
    default:
      return nullptr;
  }
}

void specialise_cast(CallSite& site) {
  const Argument& from = site.arguments[0];
  site.range = range_of(site.result);
  site.traps = !cast_changes_nothing(from.type, site.result);
  if (site.traps && is_rich_cast(from.type, site.result)) {
    specialise_rich_cast(site);
    return;
  }
  site.traps = site.traps && !always_succeeds(from.type, site.result);
  if (site.traps && is_exact(from.type) && is_exact(site.result)) {
    const std::optional<Range> shifted = shifted_range(from, site.result);
    if (shifted && site.range.contains(*shifted)) {
      site.range = *shifted;
      site.traps = false;
    }
  }
}

bool cast_loses_digits(const Argument& from, const Type& to) {
  if (is_exact(from.type) && to.is_floating()) {
    const bool single = to.id == TypeId::Float;
    // A fraction survives if it has no more digits than the type promises to keep.
    const Int128 bound =
        from.type.scale > 0 ? kPowersOfTen[single ? 6 : 15] : Int128{1} << (single ? 24 : 53);
    return !Range{-bound, bound}.contains(from.range);
  }
  if (from.type.is_numeric() && to.id == TypeId::Boolean) {
    return true;
  }
  if (from.type.is_floating()) {
    return to.is_numeric() && to.id != TypeId::Double;
  }
  return (is_exact(to) && from.type.scale > to.scale) ||
         (from.type.is_timestamp() && to.id == TypeId::Date) ||
         (from.type.id == TypeId::TimestampNs && !to.is_bytes()) ||
         (is_rich_cast(from.type, to) && !cast_changes_nothing(from.type, to) &&
          to.id != TypeId::TimestampNs);
}

double double_power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<double, kPowersOfTen.size()> powers{};
    std::ranges::transform(kPowersOfTen, powers.begin(),
                           [](Int128 power) { return static_cast<double>(power); });
    return powers;
  }();
  return kPowers[exponent];
}

}  // namespace tenon
