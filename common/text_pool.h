#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "common/column.h"

namespace tenon {

/// A string as Arrow's views hold it. A short one lies in the view, from `prefix` on, before zeros.
struct ArrowView {
  static constexpr size_t kLongestInline = 12;

  int32_t size;
  int32_t prefix;
  int32_t buffer;
  int32_t offset;

  /// Of `text`, which lies at `offset` of buffer 0.
  static ArrowView of(std::string_view text, int32_t offset);
};

/// The strings that a column of views or of codes refers to.
struct TextPool {
  /// A dictionary with a longer entry is expanded, so that batches stay bounded in bytes.
  static constexpr size_t kLongestEntry = 256;

  TextForm form = TextForm::Views;

  /// Of views. They come from a host, and are checked only where they are followed.
  std::vector<const char*> buffers;
  std::vector<int64_t> sizes;
  std::shared_ptr<const void> owner;

  /// Of a dictionary. No entry is NULL, and every code names one.
  Column entries;
  size_t count = 0;
  size_t longest = 0;

  /// The string of a row that is not NULL. Throws error[input] for a view that points outside.
  std::string_view text_at(const char* values, size_t row) const {
    if (form == TextForm::Dictionary) {
      return entries.bytes_at(reinterpret_cast<const int32_t*>(values)[row]);
    }
    const char* const place = values + (row * sizeof(ArrowView));
    ArrowView view{};
    std::memcpy(&view, place, sizeof view);
    const auto size = static_cast<size_t>(view.size);
    if (size <= ArrowView::kLongestInline) {
      return {place + offsetof(ArrowView, prefix), size};
    }
    if (view.size < 0 || view.offset < 0 || static_cast<size_t>(view.buffer) >= buffers.size() ||
        int64_t{view.offset} + view.size > sizes[view.buffer]) {
      fail_outside();
    }
    return {buffers[view.buffer] + view.offset, size};
  }

  [[noreturn]] static void fail_outside();
};

std::shared_ptr<const TextPool> make_dictionary(Column entries, size_t count);

/// A column of strings in any form, as one of offsets.
Column with_offsets(const Column& column, size_t rows);
/// The same, as codes into a dictionary of its distinct strings.
Column with_dictionary(const Column& column, size_t rows);

}  // namespace tenon
