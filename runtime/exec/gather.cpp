#include "runtime/exec/gather.h"

#include <array>

#include "common/prefetch.h"

namespace tenon::runtime {
namespace {

/// Calls `work` with a value of an unsigned type that is `width` bytes wide.
template <typename Work>
void with_width(size_t width, const Work& work) {
  switch (width) {
    case 1:
      return work(uint8_t{});
    case 2:
      return work(uint16_t{});
    case 4:
      return work(uint32_t{});
    case 8:
      return work(uint64_t{});
    default:
      return work(UInt128{});
  }
}

/// Also prefetches where the next frame will be written.
template <typename T>
void gather_strided(char* target, const char* source, size_t stride,
                    std::span<const uint32_t> ids) {
  constexpr size_t kBlock = 8;
  const auto copy = [=](size_t index) {
    store(target + (index * sizeof(T)), load<T>(source + (ids[index] * stride)));
  };
  size_t index = 0;
  for (; index + kBlock <= ids.size(); index += kBlock) {
    prefetch(target + ((index + ids.size()) * sizeof(T)));
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kBlock; ++lane) {
      copy(index + lane);
    }
  }
  for (; index < ids.size(); ++index) {
    copy(index);
  }
}

/// Prefetches the rows that follow those of `ids`, unless few of them are wanted.
void prefetch_next_rows(const char* values, size_t width, std::span<const uint32_t> ids) {
  constexpr size_t kCacheLine = 64;
  const size_t bytes = ids.empty() ? 0 : (ids.back() - ids.front()) * width;
  for (size_t done = 0; done < bytes && bytes < ids.size() * kCacheLine; done += kCacheLine) {
    prefetch(values + (ids.back() * width) + done);
  }
}

/// Appends the strings that `text_at` gives. Where `can_read_chunk` allows, one is copied as a
/// whole chunk, which needs no branch on its length.
template <size_t kChunk, typename TextAt, typename CanReadChunk>
void append_strings(ColumnBuilder& target, size_t count, const TextAt& text_at,
                    const CanReadChunk& can_read_chunk) {
  static_assert(kChunk <= Buffer::kSlack);
  size_t bytes = 0;
  for (size_t index = 0; index < count; ++index) {
    bytes += text_at(index).size();
  }
  const auto [values, offsets] = target.extend_bytes(count, bytes);
  size_t end = offsets[0];
  for (size_t index = 0; index < count; ++index) {
    const std::string_view text = text_at(index);
    if (text.size() <= kChunk && can_read_chunk(text)) [[likely]] {
      std::memcpy(values + end, text.data(), kChunk);
    } else {
      std::ranges::copy(text, values + end);
    }
    end += text.size();
    offsets[index + 1] = static_cast<int32_t>(end);
  }
}

void gather_string_field(ColumnBuilder& target, const char* slots, size_t stride,
                         std::span<const uint32_t> ids) {
  struct Text {
    const char* data;
    size_t size;
  };
  std::array<Text, kFrame> texts;
  for (size_t begin = 0; begin < ids.size(); begin += kFrame) {
    const size_t count = std::min<size_t>(kFrame, ids.size() - begin);
    for (size_t index = 0; index < count; ++index) {
      const std::string_view text = string_in(slots + (ids[begin + index] * stride));
      texts[index] = {text.data(), text.size()};
      prefetch(text.data());
    }
    const auto text_at = [&](size_t index) {
      return std::string_view(texts[index].data, texts[index].size);
    };
    append_strings<16>(target, count, text_at, [](std::string_view) { return true; });
  }
}

}  // namespace

void gather_column(ColumnBuilder& target, const Column& column, size_t begin, size_t window_rows,
                   std::span<const uint32_t> ids) {
  if (column.storage == Storage::Bytes) {
    constexpr ptrdiff_t kChunk = 48;
    const char* const values = column.values;
    const int32_t* const offsets = column.offsets + begin;
    const char* const end = values + offsets[window_rows];
    const auto text_at = [=](size_t index) {
      const int32_t* range = offsets + ids[index];
      return std::string_view(values + range[0], range[1] - range[0]);
    };
    append_strings<kChunk>(target, ids.size(), text_at,
                           [=](std::string_view text) { return end - text.data() >= kChunk; });
  } else {
    with_width(size_of(column.storage), [&]<typename T>(T) {
      gather_strided<T>(target.extend(ids.size()), column.values + (begin * sizeof(T)), sizeof(T),
                        ids);
      prefetch_next_rows(column.values + (begin * sizeof(T)), sizeof(T), ids);
    });
  }
  if (column.valid != nullptr) {
    auto* const valid = reinterpret_cast<char*>(target.validity_of_last(ids.size()));
    gather_strided<uint8_t>(valid, reinterpret_cast<const char*>(column.valid + begin), 1, ids);
  }
}

void gather_field(ColumnBuilder& target, const RowStore& rows, const RowField& field, bool nullable,
                  std::span<const uint32_t> ids) {
  const size_t stride = rows.layout().stride;
  const char* const values = rows.at(0) + field.offset;
  if (field.type.is_bytes()) {
    gather_string_field(target, values, stride, ids);
  } else {
    with_width(size_of(field.type.storage()), [&]<typename T>(T) {
      gather_strided<T>(target.extend(ids.size()), values, stride, ids);
    });
  }
  if (nullable) {
    const char* const flags = rows.at(0) + rows.layout().flags + (field.valid_bit / 8);
    const uint32_t bit = field.valid_bit % 8;
    uint8_t* const valid = target.validity_of_last(ids.size());
    const size_t count = ids.size();
#pragma GCC unroll 4
    for (size_t index = 0; index < count; ++index) {
      valid[index] = (flags[ids[index] * stride] >> bit) & 1;
    }
  }
}

void append_values(ColumnBuilder& target, Storage storage, const ValueArray& values,
                   uint32_t count) {
  if (storage == Storage::Bytes) {
    const auto text_at = [&](size_t index) { return text_in(values, index); };
    append_strings<1>(target, count, text_at, [](std::string_view) { return false; });
  } else {
    std::memcpy(target.extend(count), values.values, count * size_of(storage));
  }
  if (std::memchr(values.valid, 0, count) != nullptr) {
    std::memcpy(target.validity_of_last(count), values.valid, count);
  }
}

Value value_in(const ValueArray& values, const Type& type, uint32_t index) {
  if (values.valid[index] == 0) {
    return Value(type);
  }
  const size_t width = type.is_bytes() ? sizeof(Datum) : size_of(type.storage());
  Datum datum;
  std::memcpy(static_cast<void*>(&datum), values.values + (index * width), width);
  return {type, datum};
}

}  // namespace tenon::runtime
