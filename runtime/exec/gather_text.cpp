// Strings vary in length at random, so these loops copy a fixed number of bytes, without a branch
// or a call, and let the next string overwrite the excess.

#include "runtime/exec/gather_text.h"

#include <algorithm>
#include <utility>

#include "common/prefetch.h"
#include "common/text_pool.h"
#include "runtime/abi/lanes.h"
#include "runtime/exec/selection.h"

namespace tenon::runtime {
namespace {

using Chunk = char __attribute__((vector_size(32), aligned(1), may_alias));
using OffsetLanes = uint32_t __attribute__((vector_size(32), aligned(4), may_alias));

/// Longer strings are copied by calls.
constexpr size_t kLongestChunked = 64;
/// How far ahead the source and the target are prefetched.
constexpr size_t kBytesAhead = 1024;

/// Where strings go.
struct TextCursor {
  explicit TextCursor(ColumnBuilder::BytesRun run)
      : text(run.values), offsets(run.offsets + 1), end(run.offsets[0]) {}

  void advance(size_t index, size_t size) {
    end += size;
    offsets[index] = static_cast<int32_t>(end);
  }

  char* text;
  /// Of the end of each string.
  int32_t* offsets;
  size_t end;
};

/// The strings of a window.
struct TextSource {
  const char* text;
  const int32_t* offsets;
};

/// Each piece is copied as eight offsets and as `chunks` chunks.
void copy_pieces(TextSource source, const uint32_t* ids, std::span<const uint32_t> starts,
                 size_t chunks, TextCursor& target) {
  TextCursor out = target;
  for (size_t piece = 0; piece + 1 < starts.size(); ++piece) {
    const size_t index = starts[piece];
    const int32_t* const offsets = source.offsets + ids[index];
    const size_t begin = offsets[0];
    const size_t size = offsets[starts[piece + 1] - index] - begin;
    *reinterpret_cast<OffsetLanes*>(out.offsets + index) =
        *reinterpret_cast<const OffsetLanes*>(offsets + 1) + static_cast<uint32_t>(out.end - begin);
    prefetch(offsets + (2 * kFrame));
    prefetch_to_write(out.offsets + index + 256);
    const auto* const from = reinterpret_cast<const Chunk*>(source.text + begin);
    auto* const to = reinterpret_cast<Chunk*>(out.text + out.end);
    for (size_t chunk = 0; chunk < chunks; chunk += 2) {
      prefetch(from + chunk + (kBytesAhead / sizeof(Chunk)));
      prefetch_to_write(to + chunk + (kBytesAhead / sizeof(Chunk)));
      to[chunk] = from[chunk];
      to[chunk + 1] = from[chunk + 1];
    }
    out.end += size;
  }
  target = out;
}

template <size_t kBytes>
void copy_singly(TextSource source, std::span<const uint32_t> ids, TextCursor& target) {
  TextCursor out = target;
  for (size_t index = 0; index < ids.size(); ++index) {
    const int32_t* const range = source.offsets + ids[index];
    std::memcpy(out.text + out.end, source.text + range[0], kBytes);
    out.advance(index, range[1] - range[0]);
  }
  target = out;
}

/// Copies each run of rows that follow each other with one call, from tuple `index` on.
void copy_runs(TextSource source, std::span<const uint32_t> ids, size_t index, TextCursor& out) {
  while (index < ids.size()) {
    const int32_t begin = source.offsets[ids[index]];
    char* const run = out.text + out.end;
    do {
      out.advance(index, source.offsets[ids[index] + 1] - source.offsets[ids[index]]);
      ++index;
    } while (index < ids.size() && ids[index] == ids[index - 1] + 1);
    std::copy(source.text + begin, source.text + source.offsets[ids[index - 1] + 1], run);
  }
}

/// How many of the first rows have eight more after them, and `bytes` of text from their start.
size_t count_padded(TextSource source, const DrivingRows& rows, size_t bytes) {
  const size_t left = rows.rows - rows.begin;
  const auto is_padded = [&](uint32_t row) {
    return row + kVectorLanes <= left &&
           std::cmp_less_equal(source.offsets[row] + bytes, source.offsets[left]);
  };
  return is_padded(rows.ids.back())
             ? rows.ids.size()
             : std::ranges::partition_point(rows.ids, is_padded) - rows.ids.begin();
}

/// Copies the first strings, as far as chunks suit them, and says how many.
size_t copy_in_chunks(TextSource source, DrivingRows& rows, size_t longest, TextCursor& out) {
  constexpr size_t kLeastRowsInPiece = 2;
  const std::span<const uint32_t> ids = rows.ids;
  const std::span<const uint32_t> starts = rows.pieces();
  if (starts.size() * kLeastRowsInPiece > ids.size()) {
    const size_t count = count_padded(source, rows, kLongestChunked);
    const auto copy = longest <= 16   ? copy_singly<16>
                      : longest <= 32 ? copy_singly<32>
                                      : copy_singly<kLongestChunked>;
    copy(source, ids.first(count), out);
    return count;
  }
  const size_t chunks = 2 * (((kVectorLanes * longest) + 63) / 64);
  const size_t count = count_padded(source, rows, chunks * sizeof(Chunk));
  const std::span taken(starts.begin(), std::ranges::upper_bound(starts, count));
  vectorised([&] { copy_pieces(source, ids.data(), taken, chunks, out); });
  return taken.back();
}

void gather_offsets(ColumnBuilder& target, const Column& column, DrivingRows& rows) {
  const TextSource source{column.values, column.offsets + rows.begin};
  const std::span<const uint32_t> ids = rows.ids;
  const size_t longest = longest_text(column, rows.begin + ids.front(), rows.begin + ids.back());
  const bool is_chunked = longest <= kLongestChunked && ids.size() > kVectorLanes;
  size_t bytes = is_chunked ? (ids.size() + kVectorLanes) * longest : 0;
  for (size_t index = 0; !is_chunked && index < ids.size(); ++index) {
    bytes += source.offsets[ids[index] + 1] - source.offsets[ids[index]];
  }
  TextCursor out(target.extend_bytes(ids.size(), bytes));
  copy_runs(source, ids, is_chunked ? copy_in_chunks(source, rows, longest, out) : 0, out);
  target.trim_bytes();
}

/// A string, and whether kBytes can be read from its start.
struct FoundText {
  const char* data;
  uint32_t size;
  bool is_padded;
};

/// All are found before any is copied, so that their cache misses overlap.
template <size_t kBytes, typename Find>
void append_found(ColumnBuilder& target, size_t count, const Find find) {
  static_assert(kBytes <= Buffer::kSlack);
  std::array<FoundText, kFrame> texts;
  size_t bytes = 0;
  for (size_t index = 0; index < count; ++index) {
    texts[index] = find(index);
    bytes += texts[index].size;
    prefetch(texts[index].data);
  }
  TextCursor out(target.extend_bytes(count, bytes));
  for (size_t index = 0; index < count; ++index) {
    const FoundText text = texts[index];
    prefetch_to_write(out.text + out.end + kBytesAhead);
    if (text.size <= kBytes && text.is_padded) [[likely]] {
      std::memcpy(out.text + out.end, text.data, kBytes);
    } else {
      std::copy_n(text.data, text.size, out.text + out.end);
    }
    out.advance(index, text.size);
  }
}

void gather_codes(ColumnBuilder& target, const Column& column, const DrivingRows& rows) {
  const Column& entries = column.pool->entries;
  const int64_t last_padded = int64_t{entries.offsets[column.pool->count]} - kReadableText;
  const auto* const codes = reinterpret_cast<const int32_t*>(column.values) + rows.begin;
  append_found<kReadableText>(target, rows.ids.size(), [&, ids = rows.ids](size_t index) {
    if (column.is_null(rows.begin + ids[index])) {
      return FoundText{};
    }
    const int32_t* const range = entries.offsets + codes[ids[index]];
    return FoundText{entries.values + range[0], static_cast<uint32_t>(range[1] - range[0]),
                     range[0] <= last_padded};
  });
}

/// Where no view of the rows points elsewhere.
void gather_short_views(ColumnBuilder& target, const Column& column, const DrivingRows& rows) {
  const char* const views = column.values + (rows.begin * sizeof(ArrowView));
  const std::span<const uint32_t> ids = rows.ids;
  TextCursor out(target.extend_bytes(ids.size(), ids.size() * ArrowView::kLongestInline));
  for (size_t index = 0; index < ids.size(); ++index) {
    const char* const view = views + (ids[index] * sizeof(ArrowView));
    prefetch(view + (kFrame * sizeof(ArrowView)));
    std::memcpy(out.text + out.end, view + offsetof(ArrowView, prefix), ArrowView::kLongestInline);
    out.advance(index, load<uint32_t>(view));
  }
  target.trim_bytes();
}

void gather_views(ColumnBuilder& target, const Column& column, const DrivingRows& rows) {
  if (column.valid == nullptr &&
      longest_view(column, rows.begin, rows.ids) <= ArrowView::kLongestInline) {
    gather_short_views(target, column, rows);
    return;
  }
  const TextPool& pool = *column.pool;
  const char* const views_end = column.values + (rows.rows * sizeof(ArrowView));
  append_found<kReadableText>(target, rows.ids.size(), [&, ids = rows.ids](size_t index) {
    const size_t row = rows.begin + ids[index];
    if (column.is_null(row)) {
      return FoundText{};
    }
    const std::string_view text = pool.text_at(column.values, row);
    const auto view = column.at<ArrowView>(row);
    const int64_t room = text.size() <= ArrowView::kLongestInline
                             ? views_end - text.data()
                             : pool.sizes[view.buffer] - view.offset;
    return FoundText{text.data(), static_cast<uint32_t>(text.size()), room >= kReadableText};
  });
}

void gather_inline(ColumnBuilder& target, const char* slots, size_t stride,
                   std::span<const uint32_t> ids) {
  TextCursor out(target.extend_bytes(ids.size(), ids.size() * StringSlot::kInlineBytes));
  const auto copy = [&](size_t index) {
    const char* const slot = slots + (ids[index] * stride);
    const auto size = load<uint32_t>(slot);
    std::memcpy(out.text + out.end, slot + offsetof(StringSlot, first_inline_bytes), 16);
    out.advance(index, size);
  };
  size_t index = 0;
  for (; index + 4 <= ids.size(); index += 4) {
    prefetch_to_write(out.text + out.end + kBytesAhead);
    prefetch_to_write(out.offsets + index + 256);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < 4; ++lane) {
      copy(index + lane);
    }
  }
  for (; index < ids.size(); ++index) {
    copy(index);
  }
  target.trim_bytes();
}

/// As ArrowView::of, for text that can be read for 12 bytes.
void store_view(char* view, const char* text, uint32_t size, uint32_t offset) {
  const auto first_bytes = [](uint32_t count) { return (UInt128{1} << (8 * count)) - 1; };
  const uint64_t prefix = load<uint32_t>(text) & first_bytes(std::min(size, 4U));
  const uint64_t rest = load<uint64_t>(text + 4) & first_bytes(std::clamp(size, 4U, 12U) - 4);
  const uint64_t is_long = -static_cast<uint64_t>(size > ArrowView::kLongestInline);
  store(view, size | (prefix << 32));
  store(view + 8, (rest & ~is_long) | ((uint64_t{offset} << 32) & is_long));
}

}  // namespace

std::span<const uint32_t> DrivingRows::pieces() {
  if (count_ == 0) {
    count_ = list_pieces(ids, starts_.data());
    starts_[count_++] = ids.size();
  }
  return {starts_.data(), count_};
}

size_t longest_text(const Column& column, size_t first, size_t last) {
  return vectorised([=, offsets = column.offsets] {
    int32_t longest = 0;
#pragma omp simd reduction(max : longest)
    for (size_t row = first; row <= last; ++row) {
      const int32_t size = offsets[row + 1] - offsets[row];
      longest = size > longest ? size : longest;
    }
    return longest;
  });
}

size_t longest_view(const Column& column, size_t begin, std::span<const uint32_t> ids) {
  uint32_t longest = 0;
  for (const uint32_t row : ids) {
    longest =
        std::max(longest, load<uint32_t>(column.values + ((begin + row) * sizeof(ArrowView))));
  }
  return longest;
}

void gather_driving_text(ColumnBuilder& target, const Column& column, DrivingRows& rows) {
  if (column.pool == nullptr) {
    gather_offsets(target, column, rows);
  } else if (column.pool->form == TextForm::Views) {
    gather_views(target, column, rows);
  } else {
    gather_codes(target, column, rows);
  }
}

void view_driving_text(ColumnBuilder& target, const Column& column, const DrivingRows& rows) {
  char* const views = target.extend(rows.ids.size());
  const TextSource source{column.values, column.offsets + rows.begin};
  const size_t padded = count_padded(source, rows, ArrowView::kLongestInline);
  vectorised([=, ids = rows.ids] {
    for (size_t index = 0; index < padded; ++index) {
      const int32_t* const range = source.offsets + ids[index];
      store_view(views + (index * sizeof(ArrowView)), source.text + range[0], range[1] - range[0],
                 range[0]);
    }
  });
  for (size_t index = padded; index < rows.ids.size(); ++index) {
    const size_t row = rows.begin + rows.ids[index];
    store(views + (index * sizeof(ArrowView)),
          ArrowView::of(column.bytes_at(row), column.offsets[row]));
  }
}

void gather_stored_text(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                        std::span<const uint32_t> ids) {
  const char* const slots = rows.at(0) + field.offset;
  const size_t stride = rows.layout().stride;
  const auto find = [=, origin = rows.origin()](size_t index) {
    const std::string_view text = string_in(slots + (ids[index] * stride), origin);
    return FoundText{text.data(), static_cast<uint32_t>(text.size()), true};
  };
  const size_t longest = rows.longest_string(field);
  if (longest <= StringSlot::kInlineBytes) {
    gather_inline(target, slots, stride, ids);
  } else if (longest > 16 && !rows.is_changing()) {
    append_found<kReadableText>(target, ids.size(), find);
  } else {
    append_found<16>(target, ids.size(), find);
  }
}

}  // namespace tenon::runtime
