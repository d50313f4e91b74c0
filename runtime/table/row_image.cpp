// The part of a RowStore that writes and maps images.

#include <algorithm>

#include "common/prefetch.h"
#include "runtime/table/image.h"
#include "runtime/table/row_store.h"

namespace tenon::runtime {
namespace {

/// Calls `visit(offset, text)` with each string of the row that lies outside it.
template <typename Visit>
void visit_long_strings(const RowLayout& layout, const char* row, const Visit& visit) {
  for (const uint32_t offset : layout.strings) {
    if (const std::string_view text = string_in(row + offset);
        text.size() > StringSlot::kInlineBytes) {
      visit(offset, text);
    }
  }
}

}  // namespace

void RowStore::save(ImageWriter& image) const {
  image.list<size_t>(longest_);
  uint64_t text_bytes = 0;
  for (uint32_t row = 1; row < end_; ++row) {
    visit_long_strings(layout_, at(row),
                       [&](uint32_t, std::string_view text) { text_bytes += text.size(); });
  }

  image.begin_list(text_bytes);
  uint64_t next_text = image.position();
  for (uint32_t row = 1; row < end_; ++row) {
    visit_long_strings(layout_, at(std::min(row + kRowsAhead, end_ - 1)),
                       [](uint32_t, std::string_view text) { prefetch(text.data()); });
    visit_long_strings(layout_, at(row),
                       [&](uint32_t, std::string_view text) { image.bytes(text); });
  }

  image.begin_list(end_ * stride_);
  // A row's padding is whatever its memory held before, so it is left out.
  std::string copy(stride_, '\0');
  for (uint32_t row = 0; row < end_; ++row) {
    std::memcpy(copy.data(), at(row), layout_.flags + layout_.flag_bytes);
    visit_long_strings(layout_, at(row), [&](uint32_t offset, std::string_view text) {
      store(copy.data() + offset + offsetof(StringSlot, pointer), next_text);
      next_text += text.size();
    });
    image.bytes(copy);
  }
}

void RowStore::map(ImageReader& image) {
  std::ranges::copy(image.list<size_t>(), longest_.begin());
  string_bytes_ = image.list<char>().size();
  const std::span<const char> rows = image.list<char>();
  // No probe writes to a table.
  base_ = const_cast<char*>(rows.data());
  end_ = rows.size() / stride_;
  origin_ = image.origin();
  buffer_ = {};
}

}  // namespace tenon::runtime
