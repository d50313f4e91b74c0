#include "common/arrow/format.h"

#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <ranges>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/numbers.h"

namespace tenon::arrow_c {
namespace {

constexpr std::string_view kExtensionKey = "ARROW:extension:name";
constexpr std::string_view kUuidExtension = "arrow.uuid";
constexpr std::string_view kJsonExtension = "arrow.json";
/// Text that is read as INET. No column leaves with it, as other programs would not know it.
constexpr std::string_view kInetExtension = "tenon.inet";

struct KnownFormat {
  std::string_view format;
  Layout layout;
  size_t size;
  TypeId type;
};

/// The first row of each type is the one that it leaves with.
constexpr auto kKnownFormats = std::to_array<KnownFormat>({
    {"l", Layout::Plain, 8, TypeId::BigInt},
    {"i", Layout::Plain, 4, TypeId::Integer},
    {"g", Layout::Plain, 8, TypeId::Double},
    {"u", Layout::Bytes, 4, TypeId::Varchar},
    {"b", Layout::Bits, 0, TypeId::Boolean},
    {"c", Layout::Plain, 1, TypeId::TinyInt},
    {"s", Layout::Plain, 2, TypeId::SmallInt},
    {"C", Layout::Plain, 1, TypeId::UTinyInt},
    {"S", Layout::Plain, 2, TypeId::USmallInt},
    {"I", Layout::Plain, 4, TypeId::UInteger},
    {"L", Layout::Plain, 8, TypeId::UBigInt},
    {"f", Layout::Plain, 4, TypeId::Float},
    {"z", Layout::Bytes, 4, TypeId::Blob},
    {"tdD", Layout::Plain, 4, TypeId::Date},
    {"tsu:", Layout::Plain, 8, TypeId::Timestamp},
    {"tsu:UTC", Layout::Plain, 8, TypeId::TimestampTz},
    {"tin", Layout::MonthDayNano, 16, TypeId::Interval},
    {"i", Layout::Plain, 4, TypeId::Null},
    {"U", Layout::Bytes, 8, TypeId::Varchar},
    {"Z", Layout::Bytes, 8, TypeId::Blob},
    {"vu", Layout::Views, 16, TypeId::Varchar},
    {"vz", Layout::Views, 16, TypeId::Blob},
    {"tdm", Layout::DateMillis, 8, TypeId::Date},
    {"tiM", Layout::Months, 4, TypeId::Interval},
    {"tiD", Layout::DayMillis, 8, TypeId::Interval},
    {"n", Layout::Null, 0, TypeId::Nested},
    {"e", Layout::Opaque, 2, TypeId::Nested},
    {"tts", Layout::Opaque, 4, TypeId::Nested},
    {"ttm", Layout::Opaque, 4, TypeId::Nested},
    {"ttu", Layout::Opaque, 8, TypeId::Nested},
    {"ttn", Layout::Opaque, 8, TypeId::Nested},
    {"tDs", Layout::Opaque, 8, TypeId::Nested},
    {"tDm", Layout::Opaque, 8, TypeId::Nested},
    {"tDu", Layout::Opaque, 8, TypeId::Nested},
    {"tDn", Layout::Opaque, 8, TypeId::Nested},
    {"+s", Layout::Struct, 0, TypeId::Nested},
    {"+l", Layout::List, 4, TypeId::Nested},
    {"+L", Layout::List, 8, TypeId::Nested},
    {"+vl", Layout::ListView, 4, TypeId::Nested},
    {"+vL", Layout::ListView, 8, TypeId::Nested},
    {"+m", Layout::Map, 4, TypeId::Nested},
    {"+r", Layout::RunEnds, 0, TypeId::Nested},
});

/// Data of these formats has such a type only where that is declared.
constexpr auto kDeclaredFormats = std::to_array<KnownFormat>({
    {"ttu", Layout::Plain, 8, TypeId::Time},
    {"tsn:", Layout::Plain, 8, TypeId::TimestampNs},
    {"u", Layout::Bytes, 4, TypeId::Json},
    {"u", Layout::Bytes, 4, TypeId::LooseJson},
    {"u", Layout::Bytes, 4, TypeId::Inet},
});

const KnownFormat* usual_format(TypeId type) {
  const auto* found = std::ranges::find(kKnownFormats, type, &KnownFormat::type);
  return found != kKnownFormats.end()
             ? found
             : std::ranges::find(kDeclaredFormats, type, &KnownFormat::type);
}

TypeId type_of_text(std::string_view extension) {
  return extension == kJsonExtension   ? TypeId::Json
         : extension == kInetExtension ? TypeId::Inet
                                       : TypeId::Varchar;
}

/// The numbers after the colon, or none if one is malformed.
std::vector<int> parameters_of(std::string_view format) {
  std::vector<int> numbers;
  for (const auto part : std::views::split(format.substr(format.find(':') + 1), ',')) {
    const char* end = part.data() + part.size();
    const auto result = std::from_chars(part.data(), end, numbers.emplace_back());
    if (result.ec != std::errc() || result.ptr != end) {
      return {};
    }
  }
  return numbers;
}

std::optional<Format> timestamp_format(std::string_view format) {
  constexpr std::array kLayouts = {Layout::Seconds, Layout::Millis, Layout::Plain, Layout::Nanos};
  const size_t unit = std::string_view("smun").find(format[2]);
  if (unit == std::string_view::npos) {
    return std::nullopt;
  }
  return Format{kLayouts[unit], 8, format.size() > 4 ? TypeId::TimestampTz : TypeId::Timestamp};
}

std::optional<Format> decimal_format(const std::vector<int>& numbers) {
  const int bits = numbers.size() == 3 ? numbers[2] : 128;
  if (numbers.size() < 2 || (bits != 32 && bits != 64 && bits != 128 && bits != 256)) {
    return std::nullopt;
  }
  const int width = numbers[0];
  const int scale = numbers[1];
  const size_t size = bits / 8;
  if (bits == 256 || width < 1 || width > kWidestDecimal || scale < 0 || scale > width) {
    return Format{Layout::Opaque, size};
  }
  return Format{Layout::Decimal, size, Type::decimal(width, scale)};
}

std::optional<Format> format_with_parameters(std::string_view format, std::string_view metadata) {
  if (format.starts_with("ts") && format.find(':') == 3) {
    return timestamp_format(format);
  }
  const std::vector<int> numbers = parameters_of(format);
  if (format.starts_with("d:")) {
    return decimal_format(numbers);
  }
  if (format.starts_with("+ud:") || format.starts_with("+us:")) {
    return Format{.layout = format[2] == 'd' ? Layout::DenseUnion : Layout::SparseUnion,
                  .codes = {numbers.begin(), numbers.end()}};
  }
  if (numbers.size() != 1 || numbers[0] < 0) {
    return std::nullopt;
  }
  const auto size = static_cast<size_t>(numbers[0]);
  if (format == "w:16" && extension_name(metadata) == kUuidExtension) {
    return Format{Layout::Uuid, size, TypeId::Uuid};
  }
  if (format.starts_with("w:") || format.starts_with("+w:")) {
    return Format{format[0] == '+' ? Layout::FixedList : Layout::Opaque, size};
  }
  return std::nullopt;
}

// Metadata is a count of pairs, then each key and each value behind its length.

size_t take_count(const char*& cursor) {
  int32_t count = 0;
  std::memcpy(&count, cursor, sizeof count);
  cursor += sizeof count;
  return std::max(count, 0);
}

std::string_view take_text(const char*& cursor) {
  const size_t size = take_count(cursor);
  return {std::exchange(cursor, cursor + size), size};
}

std::string extension_metadata(std::string_view name) {
  std::string metadata;
  const auto append_count = [&](int32_t count) {
    metadata.append(reinterpret_cast<const char*>(&count), sizeof count);
  };
  append_count(2);
  for (const std::string_view text :
       {kExtensionKey, name, std::string_view("ARROW:extension:metadata"), std::string_view("")}) {
    append_count(static_cast<int32_t>(text.size()));
    metadata += text;
  }
  return metadata;
}

}  // namespace

Format parse_format(std::string_view format, std::string_view metadata) {
  const auto* known = std::ranges::find(kKnownFormats, format, &KnownFormat::format);
  if (known != kKnownFormats.end()) {
    const bool is_text = known->type == TypeId::Varchar;
    return {known->layout, known->size,
            is_text ? type_of_text(extension_name(metadata)) : known->type};
  }
  if (std::optional<Format> parsed = format_with_parameters(format, metadata)) {
    return std::move(*parsed);
  }
  throw Error(ErrorKind::Input, fmt::format("unknown Arrow format '{}'", printable(format)));
}

ArrowSpelling spelling_of(const Type& type) {
  switch (type.id) {
    case TypeId::Nested:
      return {type.nested->format, type.nested->metadata};
    case TypeId::Decimal:
      return {fmt::format("d:{},{}", type.width, type.scale)};
    case TypeId::HugeInt:
      return {"d:38,0"};
    case TypeId::Uuid:
      return {"w:16", extension_metadata(kUuidExtension)};
    case TypeId::Json:
    case TypeId::LooseJson:
      return {"u", extension_metadata(kJsonExtension)};
    default:
      return {std::string(usual_format(type.id)->format)};
  }
}

ArrowSpelling child_spelling(const NestedType& type, size_t index) {
  if (index < type.child_spellings.size()) {
    return type.child_spellings[index];
  }
  ArrowSpelling spelling = spelling_of(type.children[index].type);
  spelling.nullable = type.kind != NestedType::Kind::Map || index != 0;
  return spelling;
}

Format format_of(const Type& type) {
  switch (type.id) {
    case TypeId::Nested:
      return parse_format(type.nested->format, type.nested->metadata);
    case TypeId::Decimal:
    case TypeId::HugeInt:
      return {Layout::Decimal, 16, type};
    case TypeId::Uuid:
      return {Layout::Uuid, 16, type};
    default: {
      const KnownFormat& usual = *usual_format(type.id);
      return {usual.layout, usual.size, type};
    }
  }
}

std::string_view metadata_bytes(const char* metadata) {
  if (metadata == nullptr) {
    return {};
  }
  const char* cursor = metadata;
  for (size_t texts = 2 * take_count(cursor); texts > 0; --texts) {
    take_text(cursor);
  }
  return {metadata, cursor};
}

std::string_view extension_name(std::string_view metadata) {
  const char* cursor = metadata.data();
  for (size_t pairs = metadata.empty() ? 0 : take_count(cursor); pairs > 0; --pairs) {
    const std::string_view key = take_text(cursor);
    const std::string_view value = take_text(cursor);
    if (key == kExtensionKey) {
      return value;
    }
  }
  return {};
}

size_t buffer_count(Layout layout) {
  switch (layout) {
    case Layout::Null:
    case Layout::RunEnds:
      return 0;
    case Layout::Struct:
    case Layout::FixedList:
    case Layout::SparseUnion:
      return 1;
    case Layout::Bytes:
    case Layout::Views:
    case Layout::ListView:
      return 3;
    default:
      return 2;
  }
}

}  // namespace tenon::arrow_c
