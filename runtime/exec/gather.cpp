#include "runtime/exec/gather.h"

#include <algorithm>
#include <functional>

#include <emmintrin.h>

#include "common/prefetch.h"
#include "common/processor.h"
#include "runtime/abi/frame.h"
#include "runtime/exec/gather_text.h"

namespace tenon::runtime {
namespace {

constexpr size_t kLineBytes = 64;

/// Calls `work` with a value of a plain type that is `width` bytes wide.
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

/// The next 16 bytes of values.
template <typename T, typename PlaceOf>
__m128i gather_vector(const PlaceOf& place_of, const uint32_t* ids) {
  const auto word = [&](size_t lane) { return load<std::make_signed_t<T>>(place_of(ids[lane])); };
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    return _mm_setr_epi32(word(0), word(1), word(2), word(3));
  } else {
    return _mm_set_epi64x(word(1), word(0));
  }
}

template <typename T, typename PlaceOf>
void stream_line(char* target, const PlaceOf& place_of, const uint32_t* ids) {
  constexpr size_t kLanes = sizeof(__m128i) / sizeof(T);
  auto* const vectors = reinterpret_cast<__m128i*>(target);
#pragma GCC unroll 4
  for (size_t part = 0; part < kLineBytes / sizeof(__m128i); ++part) {
    if constexpr (kLanes == 1) {
      _mm_stream_si128(vectors + part, load<__m128i>(place_of(ids[part])));
    } else {
      _mm_stream_si128(vectors + part, gather_vector<T>(place_of, ids + (part * kLanes)));
    }
  }
}

/// Works a cache line of the target at a time, and tells `on_line` the first row of each.
template <typename T, typename PlaceOf, typename OnLine>
void gather_lines(char* target, std::span<const uint32_t> ids, Caching caching,
                  const PlaceOf place_of, const OnLine on_line) {
  constexpr size_t kBlock = kLineBytes / sizeof(T);
  const auto copy = [=](size_t index) {
    std::memcpy(target + (index * sizeof(T)), place_of(ids[index]), sizeof(T));
  };
  size_t index = 0;
  if constexpr (sizeof(T) >= sizeof(uint32_t)) {
    if (caching == Caching::Uncached) {
      const size_t lead = -reinterpret_cast<uintptr_t>(target) % kLineBytes / sizeof(T);
      for (; index < std::min(lead, ids.size()); ++index) {
        copy(index);
      }
      for (; index + kBlock <= ids.size(); index += kBlock) {
        on_line(ids[index]);
        stream_line<T>(target + (index * sizeof(T)), place_of, &ids[index]);
      }
    }
  }
  for (; index + kBlock <= ids.size(); index += kBlock) {
    on_line(ids[index]);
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

/// Also prefetches the same rows of the next window.
template <typename T>
void gather_ascending(char* target, const char* values, std::span<const uint32_t> ids,
                      Caching caching) {
  // One line of the target takes from this many lines of the source.
  const size_t lines =
      ids.empty() ? 0 : std::min<size_t>(((ids.back() - ids.front()) / ids.size()) + 1, 8);
  const auto place_of = [=](size_t row) { return values + (row * sizeof(T)); };
  const auto prefetch_next_window = [=](size_t row) {
    for (size_t line = 0; line < lines; ++line) {
      prefetch(place_of(row + kFrame) + (line * kLineBytes));
    }
  };
  vectorised([=] { gather_lines<T>(target, ids, caching, place_of, prefetch_next_window); });
}

void gather_bytes(uint8_t* target, const uint8_t* source, std::span<const uint32_t> ids) {
  const size_t count = ids.size();
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) {
    target[index] = source[ids[index]];
  }
}

}  // namespace

void finish_uncached_writes() {
  _mm_sfence();
}

void gather_driving(ColumnBuilder& target, const Column& column, size_t begin,
                    std::span<const uint32_t> ids, Caching caching) {
  with_width(size_of(column.storage), [&]<typename T>(T) {
    gather_ascending<T>(target.extend(ids.size()), column.values + (begin * sizeof(T)), ids,
                        caching);
  });
}

void gather_stored(ColumnBuilder& target, const char* values, size_t width, size_t stride,
                   std::span<const uint32_t> ids, Caching caching) {
  char* const end = target.extend(ids.size());
  const auto place_of = [=](size_t row) { return values + (row * stride); };
  with_width(width, [&]<typename T>(T) {
    vectorised([=] { gather_lines<T>(end, ids, caching, place_of, [](size_t /*row*/) {}); });
  });
}

void gather_validity(ColumnBuilder& target, const Column& column, size_t begin,
                     std::span<const uint32_t> ids) {
  if (column.valid != nullptr) {
    gather_bytes(target.validity_of_last(ids.size()), column.valid + begin, ids);
  }
}

void gather_validity(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                     std::span<const uint32_t> ids) {
  const char* const flags = rows.at(0) + rows.layout().flags + (field.valid_bit / 8);
  const size_t stride = rows.layout().stride;
  const uint32_t bit = field.valid_bit % 8;
  uint8_t* const valid = target.validity_of_last(ids.size());
  const size_t count = ids.size();
#pragma GCC unroll 4
  for (size_t index = 0; index < count; ++index) {
    valid[index] = (flags[ids[index] * stride] >> bit) & 1;
  }
}

void nullify_misses(ColumnBuilder& target, std::span<const uint32_t> ids) {
  vectorised([valid = target.validity_of_last(ids.size()), rows = ids.data(), count = ids.size()] {
#pragma omp simd
    for (size_t index = 0; index < count; ++index) {
      valid[index] = rows[index] != 0 ? 1 : 0;
    }
  });
}

void gather_field(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                  std::span<const uint32_t> ids) {
  if (field.type.is_bytes()) {
    for (size_t done = 0; done < ids.size(); done += kFrame) {
      const size_t count = std::min<size_t>(kFrame, ids.size() - done);
      gather_stored_text(target, rows, field, ids.subspan(done, count));
    }
  } else {
    gather_stored(target, rows.at(0) + field.offset, size_of(field.type.storage()),
                  rows.layout().stride, ids, Caching::Cached);
  }
  gather_validity(target, rows, field, ids);
}

void append_values(ColumnBuilder& target, Storage storage, const ValueArray& values,
                   uint32_t count) {
  if (storage == Storage::Bytes) {
    for (size_t index = 0; index < count; ++index) {
      target.append_bytes(text_in(values, index));
    }
  } else {
    std::memcpy(target.extend(count), values.values, count * size_of(storage));
  }
  if (std::memchr(values.valid, 0, count) != nullptr) {
    std::memcpy(target.validity_of_last(count), values.valid, count);
  }
}

std::optional<Datum> datum_in(const ValueArray& values, Storage storage, uint32_t index) {
  if (values.valid[index] == 0) {
    return std::nullopt;
  }
  const size_t width = storage == Storage::Bytes ? sizeof(Datum) : size_of(storage);
  Datum datum;
  std::memcpy(static_cast<void*>(&datum), values.values + (index * width), width);
  return datum;
}

Value value_in(const ValueArray& values, const Type& type, uint32_t index) {
  const std::optional<Datum> datum = datum_in(values, type.storage(), index);
  return datum ? Value(type, *datum) : Value(type);
}

void line_up(const ColumnView* column, uint32_t width, const uint32_t* ids, uint32_t count,
             ValueArray* spare, KeyArray* keys) {
  const bool has_nulls = column->valid != kAllValid.data();
  if (std::greater_equal()(ids, kInOrder.data()) && std::less()(ids, kInOrder.data() + kFrame)) {
    *keys = {column->values + (size_t{*ids} * width), column->valid + (has_nulls ? *ids : 0)};
    return;
  }
  with_width(width, [&]<typename T>(T) {
    gather_ascending<T>(spare->values, column->values, {ids, count}, Caching::Cached);
  });
  if (has_nulls) {
    gather_bytes(spare->valid, column->valid, {ids, count});
  }
  *keys = {spare->values, has_nulls ? spare->valid : kAllValid.data()};
}

}  // namespace tenon::runtime
