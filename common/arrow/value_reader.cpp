#include "common/arrow/value_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/read_scalars.h"
#include "common/error.h"
#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/inet.h"

namespace tenon::arrow_c {
namespace {

size_t run_of(const Format& format, const ArrowArray& ends, size_t slot) {
  const auto runs = std::views::iota(int64_t{0}, ends.length);
  const auto ended = [&](int64_t run) {
    return integer_at(format, ends, ends.offset + run) <= slot;
  };
  return static_cast<size_t>(std::ranges::partition_point(runs, ended) - runs.begin());
}

Datum inet_of(std::string_view text, Arena& arena) {
  const std::optional<Inet> inet = Inet::parse(text);
  if (!inet) {
    throw Error(ErrorKind::Input,
                fmt::format("'{}' is not a valid INET", printable(text.substr(0, 80))));
  }
  return Datum::of_bytes(inet->encode(arena));
}

/// The rows of a list's child, or of a map's entries, that belong to one value.
std::pair<int64_t, int64_t> element_range(const Format& format, const ArrowArray& array,
                                          size_t slot) {
  if (format.layout == Layout::FixedList) {
    return {slot * format.size, (slot + 1) * format.size};
  }
  const int64_t begin = load_offset(array.buffers[1], format.size, slot);
  if (format.layout == Layout::ListView) {
    return {begin, static_cast<uint64_t>(begin) + load_offset(array.buffers[2], format.size, slot)};
  }
  return {begin, load_offset(array.buffers[1], format.size, slot + 1)};
}

}  // namespace

std::optional<Datum> ValueReader::value_at(const FieldLayout& layout, const ArrowArray& array,
                                           size_t row) {
  if (row >= static_cast<size_t>(array.length)) {
    fail_bad_offset();
  }
  const Format& format = layout.format;
  const size_t slot = array.offset + row;
  if (has_validity(format.layout) && array.null_count != 0 && array.buffers[0] != nullptr &&
      !bit_at(array.buffers[0], slot)) {
    return std::nullopt;
  }
  switch (format.layout) {
    case Layout::Null:
      return std::nullopt;
    case Layout::Plain: {
      Datum value;
      std::memcpy(&value.low, static_cast<const char*>(array.buffers[1]) + (slot * format.size),
                  format.size);
      return value;
    }
    case Layout::Bytes:
    case Layout::Views:
    case Layout::Opaque:
      return layout.type.id == TypeId::Inet ? inet_of(bytes_at(format, array, slot), arena_)
                                            : Datum::of_bytes(bytes_at(format, array, slot));
    case Layout::Dictionary:
      return value_at(layout.children[0], *array.dictionary, integer_at(format, array, slot));
    case Layout::RunEnds:
      return value_at(layout.children[1], *array.children[1],
                      run_of(layout.children[0].format, *array.children[0], slot));
    default:
      if (layout.type.nested) {
        return nested_at(layout, array, slot);
      }
      return with_reader(format, array.buffers[1],
                         [slot](auto read) { return Datum::of(read(slot)); });
  }
}

Datum ValueReader::nested_at(const FieldLayout& layout, const ArrowArray& array, size_t slot) {
  const NestedType& type = *layout.type.nested;
  const size_t first = items_.size();
  if (type.kind == NestedType::Kind::Struct) {
    push_fields(layout, array, slot);
  } else if (type.kind == NestedType::Kind::Union) {
    push_member(layout, array, slot);
  } else {
    push_elements(layout, array, slot);
  }
  const std::string_view encoded = encode_nested(type, NestedItems(items_).subspan(first), arena_);
  items_.resize(first);
  return Datum::of_bytes(encoded);
}

void ValueReader::push_fields(const FieldLayout& layout, const ArrowArray& array, size_t slot) {
  for (const FieldLayout& field : layout.children) {
    items_.push_back(value_at(field, *array.children[field.index], slot));
  }
}

void ValueReader::push_elements(const FieldLayout& layout, const ArrowArray& array, size_t slot) {
  const ArrowArray& elements = *array.children[0];
  const auto [begin, end] = element_range(layout.format, array, slot);
  if (begin < 0 || end < begin || end > elements.length) {
    fail_bad_offset();
  }
  for (int64_t row = begin; row < end; ++row) {
    if (layout.format.layout == Layout::Map) {
      push_fields(layout.children[0], elements, elements.offset + row);
    } else {
      items_.push_back(value_at(layout.children[0], elements, row));
    }
  }
}

void ValueReader::push_member(const FieldLayout& layout, const ArrowArray& array, size_t slot) {
  const std::vector<int8_t>& codes = layout.format.codes;
  const size_t member =
      std::ranges::find(codes, load<int8_t>(array.buffers[0], slot)) - codes.begin();
  if (member == codes.size()) {
    fail_bad_offset();
  }
  const bool is_dense = layout.format.layout == Layout::DenseUnion;
  const size_t row = is_dense ? load<int32_t>(array.buffers[1], slot) : slot;
  items_.resize(items_.size() + member);
  items_.push_back(value_at(layout.children[member], *array.children[member], row));
}

}  // namespace tenon::arrow_c
