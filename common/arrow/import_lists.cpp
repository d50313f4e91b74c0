#include "common/arrow/import_lists.h"

#include <cstring>
#include <memory>
#include <utility>

#include "common/arrow/bits.h"
#include "common/arrow/read_scalars.h"
#include "common/buffer.h"

namespace tenon::arrow_c {
namespace {

struct ListMemory {
  Buffer values;
  Buffer offsets;
  Buffer valid;
};

bool has_nulls(const ArrowArray& array, size_t begin, size_t rows) {
  return array.null_count != 0 && array.buffers[0] != nullptr &&
         !all_bits_set(array.buffers[0], array.offset + begin, rows);
}

/// The elements of all the lists.
class Elements {
 public:
  Elements(const Format& format, const ArrowArray& array)
      : array_(array), size_(format.size), is_text_(format.layout == Layout::Bytes) {}

  const char* bytes() const { return static_cast<const char*>(array_.buffers[is_text_ ? 2 : 1]); }

  /// Where in those an element begins.
  int64_t start_of(int64_t element) const {
    const int64_t slot = array_.offset + element;
    return is_text_ ? load_offset(array_.buffers[1], size_, slot)
                    : slot * static_cast<int64_t>(size_);
  }

  /// Writes a list as common/nested_encoding.h says, and gives its end.
  char* encode(int64_t begin, int64_t end, char* out) const {
    const auto write = [&](int64_t number) {
      const auto word = static_cast<uint32_t>(number);
      std::memcpy(std::exchange(out, out + sizeof word), &word, sizeof word);
    };
    const int64_t start = start_of(begin);
    write(end - begin);
    for (int64_t element = begin + 1; element <= end; ++element) {
      write(start_of(element) - start);
    }
    const int64_t size = start_of(end) - start;
    std::memcpy(out, bytes() + start, size);
    return out + size;
  }

 private:
  const ArrowArray& array_;
  size_t size_;
  bool is_text_;
};

template <typename Offset>
bool ascends(const Offset& offset, int64_t first, int64_t last) {
  bool descends = offset(first) < 0;
  for (int64_t index = first; index < last; ++index) {
    descends |= offset(index + 1) < offset(index);
  }
  return !descends;
}

}  // namespace

std::optional<Column> import_flat_lists(const FieldLayout& layout, const ArrowArray& array,
                                        size_t begin, size_t rows, size_t most_bytes) {
  if (layout.format.layout != Layout::List || rows == 0) {
    return std::nullopt;
  }
  const FieldLayout& child = layout.children[0];
  const ArrowArray& items = *array.children[0];
  const auto offset = [&](size_t row) {
    return load_offset(array.buffers[1], layout.format.size, array.offset + begin + row);
  };
  const bool is_flat = child.format.layout == Layout::Plain ||
                       (child.format.layout == Layout::Bytes && child.type.id != TypeId::Inet);
  const int64_t first = offset(0);
  const int64_t last = offset(rows);
  if (!is_flat || !ascends(offset, 0, static_cast<int64_t>(rows)) || last > items.length ||
      first == last || has_nulls(items, first, last - first)) {
    return std::nullopt;
  }
  const Elements elements(child.format, items);
  const auto start_of = [&](int64_t element) { return elements.start_of(element); };
  if (elements.bytes() == nullptr || !ascends(start_of, first, last)) {
    return std::nullopt;
  }
  const size_t size = ((rows + last - first) * sizeof(uint32_t)) + start_of(last) - start_of(first);
  if (size > most_bytes) {
    return std::nullopt;
  }
  auto memory = std::make_shared<ListMemory>(Buffer(size), Buffer((rows + 1) * sizeof(int32_t)));
  Column column{.storage = Storage::Bytes,
                .values = memory->values.data(),
                .offsets = memory->offsets.data<int32_t>()};
  if (has_nulls(array, begin, rows)) {
    memory->valid = Buffer(rows);
    bits_to_bytes(array.buffers[0], array.offset + begin, rows, memory->valid.data<uint8_t>());
    column.valid = memory->valid.data<uint8_t>();
  }
  char* out = memory->values.data();
  auto* const offsets = memory->offsets.data<int32_t>();
  offsets[0] = 0;
  for (size_t row = 0; row < rows; ++row) {
    out = column.is_null(row) ? out : elements.encode(offset(row), offset(row + 1), out);
    offsets[row + 1] = static_cast<int32_t>(out - column.values);
  }
  column.owner = std::move(memory);
  return column;
}

}  // namespace tenon::arrow_c
