#include "common/text_pool.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "common/error.h"

namespace tenon {

ArrowView ArrowView::of(std::string_view text, int32_t offset) {
  ArrowView view{.size = static_cast<int32_t>(text.size())};
  if (text.size() <= kLongestInline) {
    std::ranges::copy(text, reinterpret_cast<char*>(&view) + offsetof(ArrowView, prefix));
  } else {
    std::memcpy(&view.prefix, text.data(), sizeof view.prefix);
    view.offset = offset;
  }
  return view;
}

void TextPool::fail_outside() {
  throw Error(ErrorKind::Input, "a string view points outside its array");
}

std::shared_ptr<const TextPool> make_dictionary(Column entries, size_t count) {
  auto pool = std::make_shared<TextPool>(TextPool{.form = TextForm::Dictionary, .count = count});
  for (size_t entry = 0; entry < count; ++entry) {
    pool->longest = std::max(pool->longest, entries.bytes_at(entry).size());
  }
  pool->entries = std::move(entries);
  return pool;
}

Column with_offsets(const Column& column, size_t rows) {
  if (column.pool == nullptr) {
    return column;
  }
  ColumnBuilder texts(Storage::Bytes);
  texts.reserve(rows);
  for (size_t row = 0; row < rows; ++row) {
    texts.append_datum(column.datum_at(row));
  }
  return texts.finish();
}

Column with_dictionary(const Column& column, size_t rows) {
  if (column.pool != nullptr && column.pool->form == TextForm::Dictionary) {
    return column;
  }
  ColumnBuilder codes(Storage::Int32);
  ColumnBuilder entries(Storage::Bytes);
  std::unordered_map<std::string_view, int32_t> known;
  codes.reserve(rows);
  for (size_t row = 0; row < rows; ++row) {
    const std::optional<Datum> text = column.datum_at(row);
    if (!text) {
      codes.append_null();
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(text->bytes(), known.size());
    if (is_new) {
      entries.append_bytes(entry->first);
    }
    codes.append(entry->second);
  }
  Column coded = codes.finish();
  coded.pool = make_dictionary(entries.finish(), known.size());
  return coded;
}

}  // namespace tenon
