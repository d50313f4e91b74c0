#include "connectors/formats/lines/cells.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "common/names.h"
#include "common/processor.h"
#include "common/text/convert.h"
#include "common/text/nested_text.h"
#include "connectors/formats/lines/digits.h"

namespace tenon::io {
namespace {

constexpr size_t kLongestInteger = 20;
constexpr size_t kLongestFloating = 32;
/// A control character is `\u0000` in JSON.
constexpr size_t kLongestEscape = 6;

/// With fewer rows, finding their digits together costs more than it saves.
constexpr size_t kFewestRowsForWords = 16;

using Lanes = uint8_t __attribute__((vector_size(16)));

/// Whether `is_special`, which takes one byte or sixteen, holds for any byte of `text`.
template <typename Predicate>
bool any_byte(std::string_view text, Predicate is_special) {
  if (text.size() < sizeof(Lanes)) {
    return std::ranges::any_of(text, [&](char c) { return is_special(static_cast<uint8_t>(c)); });
  }
  return vectorised([=] {
    const auto test_at = [&](size_t offset) {
      Lanes lanes;
      std::memcpy(&lanes, text.data() + offset, sizeof lanes);
      return is_special(lanes);
    };
    auto found = test_at(text.size() - sizeof(Lanes));
    for (size_t offset = 0; offset + sizeof(Lanes) < text.size(); offset += sizeof(Lanes)) {
      found |= test_at(offset);
    }
    return std::bit_cast<UInt128>(found) != 0;
  });
}

bool needs_csv_quotes(std::string_view text, LineStyle style) {
  const auto breaks_field = [delimiter = static_cast<uint8_t>(style.delimiter)](auto c) {
    return (c == delimiter) | (c == '"') | (c == '\n') | (c == '\r');
  };
  const auto may_be_delimiter = [](auto c) {
    return (c == ',') | (c == ';') | (c == '\t') | (c == '|');
  };
  return any_byte(text, breaks_field) || (style.is_one_column && any_byte(text, may_be_delimiter));
}

/// 0xC2 and 0xE2 begin, among others, the control characters beyond ASCII.
bool may_need_json_escapes(std::string_view text) {
  return any_byte(text, [](auto c) {
    return (c < 0x20) | (c == '"') | (c == '\\') | (c == 0x7F) | ((c | 0x20) == 0xE2);
  });
}

bool is_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").contains(text[0]);
}

char* copy(std::string_view text, char* out) {
  return std::ranges::copy(text, out).out;
}

char* write_verbatim(const Cells& cells, size_t row, char* out) {
  const int32_t begin = cells.column.offsets[row];
  const int32_t size = cells.column.offsets[row + 1] - begin;
  if (size <= kShortText && begin <= cells.text_end - kShortText) {
    std::memcpy(out, cells.column.values + begin, kShortText);
  } else {
    std::memcpy(out, cells.column.values + begin, size);
  }
  return out + size;
}

template <Cells::Writer kWrite>
char* write_quoted(const Cells& cells, size_t row, char* out) {
  *out = '"';
  out = kWrite(cells, row, out + 1);
  *out = '"';
  return out + 1;
}

char* write_plain_csv_text(const Cells& cells, size_t row, char* out) {
  char* end = write_verbatim(cells, row, out);
  return end != out ? end : copy("\"\"", out);
}

char* write_any_csv_text(const Cells& cells, size_t row, char* out) {
  return write_csv_field(cells.column.bytes_at(row), cells.style, out);
}

char* write_any_json_text(const Cells& cells, size_t row, char* out) {
  const std::string_view text = cells.column.bytes_at(row);
  return may_need_json_escapes(text) ? copy(json_quoted(text), out)
                                     : write_quoted<write_verbatim>(cells, row, out);
}

template <typename T>
char* write_integer(const Cells& cells, size_t row, char* out) {
  const T value = cells.column.at<T>(row);
  return std::is_signed_v<T> ? write_signed(value, out) : write_unsigned(value, out);
}

char* write_json_value(const Cells& cells, size_t row, char* out) {
  std::string json;
  append_json(*cells.type, cells.column.datum_at(row), json);
  return copy(json, out);
}

template <typename T>
char* write_floating(const Cells& cells, size_t row, char* out) {
  const T value = cells.column.at<T>(row);
  if (cells.style.is_json && !std::isfinite(value)) {
    return write_json_value(cells, row, out);
  }
  return std::is_same_v<T, double> ? write_double(value, out) : format_float(value, out);
}

template <typename T>
char* write_fixed(const Cells& cells, size_t row, char* out) {
  return format_fixed(*cells.type, Datum::of(cells.column.at<T>(row)), out);
}

template <typename T>
Cells::Writer fixed_writer(bool in_quotes) {
  return in_quotes ? write_quoted<write_fixed<T>> : write_fixed<T>;
}

Cells::Writer integer_writer(TypeId type) {
  switch (type) {
    case TypeId::TinyInt:
      return write_integer<int8_t>;
    case TypeId::SmallInt:
      return write_integer<int16_t>;
    case TypeId::Integer:
      return write_integer<int32_t>;
    case TypeId::BigInt:
      return write_integer<int64_t>;
    case TypeId::UTinyInt:
      return write_integer<uint8_t>;
    case TypeId::USmallInt:
      return write_integer<uint16_t>;
    case TypeId::UInteger:
      return write_integer<uint32_t>;
    case TypeId::UBigInt:
      return write_integer<uint64_t>;
    default:
      return nullptr;
  }
}

/// The writer of a fixed-width type, and its longest cell. None of these needs quotes in CSV.
std::pair<Cells::Writer, size_t> fixed_width_writer(const Type& type, bool is_json) {
  if (const Cells::Writer writer = integer_writer(type.id)) {
    return {writer, kLongestInteger};
  }
  if (type.is_floating()) {
    const bool is_double = type.id == TypeId::Double;
    return {is_double ? write_floating<double> : write_floating<float>, kLongestFloating};
  }
  constexpr size_t kLongest = kLongestFixedText + 2;
  if (is_json && type.id == TypeId::Decimal && type.width == type.scale) {
    return {write_json_value, kLongest};
  }
  const bool in_quotes = is_json && !type.is_numeric() && type.id != TypeId::Boolean;
  switch (type.storage()) {
    case Storage::Bool:
      return {fixed_writer<uint8_t>(in_quotes), kLongest};
    case Storage::Int32:
      return {fixed_writer<int32_t>(in_quotes), kLongest};
    case Storage::Int64:
      return {fixed_writer<int64_t>(in_quotes), kLongest};
    default:
      return {fixed_writer<Int128>(in_quotes), kLongest};
  }
}

/// The text, or the JSON, of each value of a BLOB or a nested column.
Column render(const Type& type, const Column& column, size_t rows, bool as_json) {
  ColumnBuilder texts(Storage::Bytes);
  std::string json;
  for (size_t row = 0; row < rows; ++row) {
    const std::optional<Datum> value = column.datum_at(row);
    if (!value) {
      texts.append_null();
    } else if (as_json) {
      json.clear();
      append_json(type, value, json);
      texts.append_bytes(json);
    } else {
      texts.append_bytes(format_value(type, *value));
    }
  }
  return texts.finish();
}

void prepare_text(size_t rows, Cells& cells) {
  const LineStyle style = cells.style;
  const bool is_rendered = cells.type->id != TypeId::Varchar;
  if (is_rendered) {
    cells.column = render(*cells.type, cells.column, rows, style.is_json);
  }
  cells.text_end = cells.column.offsets[rows];
  const std::string_view text(cells.column.values + cells.column.offsets[0],
                              cells.column.values + cells.text_end);
  size_t growth = 1;
  if (!style.is_json) {
    const bool is_plain = !style.escape_formulas && !needs_csv_quotes(text, style);
    cells.write = is_plain ? write_plain_csv_text : write_any_csv_text;
    cells.shortcut = is_plain ? Cells::Shortcut::Text : Cells::Shortcut::None;
    growth = is_plain ? 1 : 2;
  } else if (is_rendered) {
    cells.write = write_verbatim;
  } else if (may_need_json_escapes(text)) {
    cells.write = write_any_json_text;
    growth = kLongestEscape;
  } else {
    cells.write = write_quoted<write_verbatim>;
    cells.shortcut = Cells::Shortcut::QuotedText;
  }
  cells.most_bytes = (text.size() * growth) + (rows * 3);
}

void prepare_digits(size_t rows, Cells& cells) {
  const TypeId type = cells.type->id;
  if (type == TypeId::Integer || type == TypeId::BigInt) {
    cells.shortcut = Cells::Shortcut::Integers;
    cells.words = integer_words(cells.column, rows);
  } else if (type == TypeId::Double) {
    cells.shortcut = Cells::Shortcut::Hundredths;
    cells.words = hundredth_words(cells.column, rows);
  }
}

}  // namespace

Cells prepare_cells(const Type& type, Column column, size_t rows, LineStyle style) {
  Cells cells{.column = std::move(column), .type = &type, .style = style};
  if (type.is_bytes()) {
    prepare_text(rows, cells);
  } else {
    const auto [writer, longest] = fixed_width_writer(type, style.is_json);
    cells.write = writer;
    cells.most_bytes = rows * longest;
  }
  if (rows >= kFewestRowsForWords) {
    prepare_digits(rows, cells);
  }
  return cells;
}

char* write_csv_field(std::string_view text, LineStyle style, char* out) {
  const std::string_view guard = style.escape_formulas && is_formula(text) ? "'" : "";
  if (!text.empty() && !needs_csv_quotes(text, style)) {
    return copy(text, copy(guard, out));
  }
  *out++ = '"';
  out = copy(guard, out);
  for (const char c : text) {
    *out++ = c;
    if (c == '"') {
      *out++ = c;
    }
  }
  *out++ = '"';
  return out;
}

}  // namespace tenon::io
