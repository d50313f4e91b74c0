#include "connectors/formats/avro/scalars.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/numbers.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/messages/binary_decimal.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io::avro {
namespace {

constexpr int64_t kLargestBigScale = 2000;

std::string_view text_of_decimal(std::string_view bytes, int64_t scale, Arena& arena) {
  if (bytes.empty() || bytes.size() > kMostDecimalBytes || scale < -kLargestBigScale ||
      scale > kLargestBigScale) {
    throw Damage("a decimal has no digits, or too many");
  }
  return arena.copy(decimal_text(bytes, static_cast<int>(scale)));
}

Datum decimal_of(const Node& node, std::string_view bytes, Arena& arena) {
  if (node.precision > kWidestDecimal) {
    return Datum::of_bytes(text_of_decimal(bytes, node.scale, arena));
  }
  const std::optional<Int128> unscaled = unscaled_decimal(bytes, node.precision);
  if (!unscaled) {
    throw Damage(fmt::format("a decimal has more than its {} digits", node.precision));
  }
  return Datum::of(*unscaled);
}

Datum uuid_of(const Node& node, std::string_view bytes, Arena& arena) {
  if (node.kind == Kind::Fixed) {
    UInt128 bits = 0;
    for (const char byte : bytes) {
      bits = (bits << 8) | static_cast<uint8_t>(byte);
    }
    return Datum::of(bits);
  }
  const std::optional<Datum> uuid = parse_value(TypeId::Uuid, bytes, arena);
  if (!uuid) {
    throw Damage(fmt::format("{} is not a UUID", excerpt(bytes)));
  }
  return *uuid;
}

Datum interval_of(std::string_view bytes) {
  Cursor in(bytes);
  const Interval interval{.months = in.read_raw<int32_t>(),
                          .days = in.read_raw<int32_t>(),
                          .micros = in.read_raw<uint32_t>() * kMicrosPerMilli};
  if (interval.months < 0 || interval.days < 0) {
    throw Damage("a duration is too long for an INTERVAL");
  }
  return Datum::of(interval);
}

Datum time_of(const Node& node, int64_t count) {
  int64_t ticks = 0;
  bool fits = !__builtin_mul_overflow(count, std::max<int64_t>(node.unit / 1000, 1), &ticks);
  if (node.logical == Logical::Date) {
    fits = count >= -kInfiniteDate;
  } else if (node.logical == Logical::Time) {
    fits = fits && ticks >= 0 && ticks <= kMicrosPerDay;
  } else {
    fits = fits && (ticks >= (node.unit == 1 ? -kInfiniteTimestamp : kEarliestTimestamp) ||
                    ticks == -kInfiniteTimestamp);
  }
  if (!fits) {
    throw Damage(fmt::format("{} is out of range as a date or a time", count));
  }
  return Datum::of(ticks);
}

}  // namespace

std::string_view read_string(Cursor& in) {
  const std::string_view text = in.read_bytes();
  if (!is_utf8(text)) {
    throw Damage(fmt::format("the string {} is not valid UTF-8", excerpt(text)));
  }
  return text;
}

Datum read_plain(const Node& node, Cursor& in) {
  switch (node.kind) {
    case Kind::Boolean: {
      const auto byte = in.read_raw<uint8_t>();
      if (byte > 1) {
        throw Damage("a boolean is neither 0 nor 1");
      }
      return Datum::of(byte);
    }
    case Kind::Int: {
      // Its low half is the INTEGER, and the whole is its promotion to BIGINT.
      const int64_t number = in.read_long();
      if (number != static_cast<int32_t>(number)) {
        throw Damage("an int has more than 32 bits");
      }
      return Datum::of(number);
    }
    case Kind::Long:
      return Datum::of(in.read_long());
    case Kind::Float:
      return Datum::of(in.read_raw<float>());
    case Kind::Double:
      return Datum::of(in.read_raw<double>());
    case Kind::Bytes:
      return Datum::of_bytes(in.read_bytes());
    case Kind::String:
      return Datum::of_bytes(read_string(in));
    case Kind::Fixed:
      return Datum::of_bytes(in.take(node.size));
    case Kind::Enum: {
      const std::string& symbol = node.symbols[in.read_index(node.symbols.size())];
      in.spend_on_text(symbol.size());
      return Datum::of_bytes(symbol);
    }
    default:
      return {};
  }
}

Datum read_scalar(const Node& node, Cursor& in, Arena& arena) {
  const Datum plain = read_plain(node, in);
  switch (node.logical) {
    case Logical::None:
      return plain;
    case Logical::Decimal:
      in.spend_on_text(node.scale);
      return decimal_of(node, plain.bytes(), arena);
    case Logical::BigDecimal: {
      Cursor inner(plain.bytes());
      const std::string_view unscaled = inner.read_bytes();
      const std::string_view text = text_of_decimal(unscaled, inner.read_long(), arena);
      in.spend_on_text(text.size());
      return Datum::of_bytes(text);
    }
    case Logical::Uuid:
      return uuid_of(node, plain.bytes(), arena);
    case Logical::Duration:
      return interval_of(plain.bytes());
    default:
      return time_of(node, plain.as<int64_t>());
  }
}

void skip_value(const Node& node, Cursor& in, size_t depth) {
  switch (node.kind) {
    case Kind::Record:
      Cursor::check_depth(depth);
      in.spend(node.members.size());
      for (const Member& member : node.members) {
        skip_value(*member.type, in, depth + 1);
      }
      break;
    case Kind::Array:
    case Kind::Map:
      Cursor::check_depth(depth);
      in.read_items([&] {
        if (node.kind == Kind::Map) {
          in.read_bytes();
        }
        skip_value(*node.parts[0], in, depth + 1);
      });
      break;
    case Kind::Union:
      skip_value(*node.parts[in.read_index(node.parts.size())], in, depth);
      break;
    case Kind::String:
      in.read_bytes();
      break;
    default:
      read_plain(node, in);
  }
}

}  // namespace tenon::io::avro
