#include "common/arrow/import_column.h"

#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "common/arrow/import_lists.h"
#include "common/arrow/read_scalars.h"
#include "common/arrow/value_reader.h"
#include "common/error.h"
#include "common/processor.h"

namespace tenon::arrow_c {
namespace {

/// A batch ends at the row with which a column's copied text passes this.
constexpr size_t kMostCopiedBytes = size_t{64} << 20;

/// What a column owns when it cannot simply point into the host's array.
struct ImportedMemory {
  SharedArray batch;
  Buffer valid;
  Buffer values;
  Buffer offsets;
};

/// Imports a range of an array without children, or of a dictionary of text, in a loop made for its
/// layout.
class FlatImport {
 public:
  FlatImport(const FieldLayout& layout, const ArrowArray& array, size_t begin, size_t& rows)
      : layout_(layout),
        format_(layout.format),
        array_(array),
        first_(array.offset + begin),
        rows_(rows) {
    column_.storage = layout.type.storage();
  }

  Column run(const SharedArray& batch, bool is_carried) && {
    import_validity();
    if (is_carried && layout_.type.id == TypeId::Varchar && carry(batch)) {
      column_.storage = format_.layout == Layout::Views ? Storage::Int128 : Storage::Int32;
    } else if (is_carried && format_.layout == Layout::Decimal && format_.size == sizeof(Int128)) {
      column_.storage = Storage::Int128;
      column_.values = static_cast<const char*>(array_.buffers[1]) + (first_ * format_.size);
    } else if (format_.layout == Layout::Plain) {
      import_plain();
    } else if (format_.layout == Layout::Bits) {
      bits_to_bytes(array_.buffers[1], first_, rows_, new_values<uint8_t>(rows_));
    } else if (format_.layout == Layout::Bytes) {
      import_bytes();
    } else if (format_.layout == Layout::Views) {
      import_views();
    } else if (format_.layout == Layout::Dictionary) {
      import_dictionary_text();
    } else if (!narrow_decimals()) {
      with_reader(format_, array_.buffers[1], [this](auto read) { convert(read); });
    }
    if (!memory_) {
      column_.owner = batch;
      return std::move(column_);
    }
    if (memory_->values.data() == nullptr) {
      memory_->batch = batch;
    }
    column_.owner = std::move(memory_);
    return std::move(column_);
  }

 private:
  ImportedMemory& memory() {
    if (!memory_) {
      memory_ = std::make_shared<ImportedMemory>();
    }
    return *memory_;
  }

  template <typename T>
  T* new_values(size_t count) {
    Buffer& values = memory().values = Buffer(count * sizeof(T));
    column_.values = values.data();
    return values.data<T>();
  }

  int32_t* new_offsets() {
    Buffer& offsets = memory().offsets = Buffer((rows_ + 1) * sizeof(int32_t));
    column_.offsets = offsets.data<int32_t>();
    return offsets.data<int32_t>();
  }

  void import_validity() {
    const void* bits = array_.buffers[0];
    if (array_.null_count == 0 || bits == nullptr || all_bits_set(bits, first_, rows_)) {
      return;
    }
    Buffer& valid = memory().valid = Buffer(rows_);
    bits_to_bytes(bits, first_, rows_, valid.data<uint8_t>());
    column_.valid = valid.data<uint8_t>();
  }

  /// Says whether the strings could stay where they are.
  bool carry(const SharedArray& batch) {
    if (format_.layout == Layout::Views) {
      carry_views(batch);
    } else if (format_.layout == Layout::Dictionary) {
      carry_dictionary(batch);
    }
    return column_.pool != nullptr;
  }

  /// Each batch lists all data buffers, so rows that are few beside them are better copied.
  void carry_views(const SharedArray& batch) {
    constexpr size_t kFewBuffers = 64;
    constexpr size_t kLeastRowsForABuffer = 8;
    if (std::cmp_greater(array_.n_buffers, kFewBuffers + (rows_ / kLeastRowsForABuffer))) {
      return;
    }
    TextPool pool{.owner = batch};
    // The data buffers follow the views, and the last buffer holds their sizes.
    for (int64_t index = 2; index + 1 < array_.n_buffers; ++index) {
      pool.buffers.push_back(static_cast<const char*>(array_.buffers[index]));
      pool.sizes.push_back(load<int64_t>(array_.buffers[array_.n_buffers - 1], index - 2));
    }
    column_.values = static_cast<const char*>(array_.buffers[1]) + (first_ * sizeof(ArrowView));
    column_.pool = std::make_shared<const TextPool>(std::move(pool));
  }

  /// Taking in a dictionary costs its size, so a few rows are better expanded.
  void carry_dictionary(const SharedArray& batch) {
    constexpr size_t kMostEntriesForARow = 8;
    const auto entries = static_cast<size_t>(array_.dictionary->length);
    if (entries > kMostEntriesForARow * rows_) {
      return;
    }
    size_t count = entries;
    Column texts = import_column(layout_.children[0], *array_.dictionary, batch, 0, count, false);
    auto pool = make_dictionary(std::move(texts), count);
    if (count == entries && pool->longest <= TextPool::kLongestEntry) {
      import_codes(count);
      column_.pool = std::move(pool);
    }
  }

  void import_codes(size_t entries) {
    auto* const codes = new_values<int32_t>(rows_);
    const uint8_t* const valid = column_.valid;
    const bool is_usual = format_.size == sizeof(int32_t);
    const void* const source = array_.buffers[1];
    size_t greatest = 0;
    for (size_t row = 0, rows = rows_, first = first_; row < rows; ++row) {
      const size_t code =
          is_usual ? load<uint32_t>(source, first + row) : integer_at(format_, array_, first + row);
      codes[row] = valid == nullptr || valid[row] != 0 ? static_cast<int32_t>(code) : 0;
      greatest = std::max(greatest, valid == nullptr || valid[row] != 0 ? code : 0);
    }
    if (greatest >= entries) {
      fail_bad_offset();
    }
  }

  void import_plain() {
    const char* values = static_cast<const char*>(array_.buffers[1]) + (first_ * format_.size);
    if ((reinterpret_cast<uintptr_t>(values) & (format_.size - 1)) == 0) {
      column_.values = values;
    } else {
      std::memcpy(new_values<char>(rows_ * format_.size), values, rows_ * format_.size);
    }
  }

  /// Gives false for another layout, or a value out of range, which may lie behind a NULL.
  bool narrow_decimals() {
    if (format_.layout != Layout::Decimal || format_.size != sizeof(Int128) ||
        column_.storage != Storage::Int64) {
      return false;
    }
    const auto most = static_cast<int64_t>(kPowersOfTen[format_.type.width] - 1);
    const char* const source =
        static_cast<const char*>(array_.buffers[1]) + (first_ * format_.size);
    return vectorised([most, source, values = new_values<int64_t>(rows_), rows = rows_] {
      int64_t faults = 0;
#pragma omp simd reduction(| : faults)
      for (size_t row = 0; row < rows; ++row) {
        const auto low = load<int64_t>(source, 2 * row);
        const auto high = load<int64_t>(source, (2 * row) + 1);
        faults |= (high ^ (low >> 63)) | (low > most ? 1 : 0) | (low < -most ? 1 : 0);
        values[row] = low;
      }
      return faults == 0;
    });
  }

  template <typename Read>
  void convert(Read read) {
    using T = decltype(read(0));
    T* values = new_values<T>(rows_);
    const uint8_t* valid = column_.valid;
    for (size_t row = 0, rows = rows_, first = first_; row < rows; ++row) {
      values[row] = valid == nullptr || valid[row] != 0 ? read(first + row) : T{};
    }
  }

  void import_bytes() {
    const void* offsets = array_.buffers[1];
    const auto offset = [&](size_t row) {
      return load_offset(offsets, format_.size, first_ + row);
    };
    const int64_t base = offset(0);
    const char* text = static_cast<const char*>(array_.buffers[2]);
    if (base < 0 || offset(rows_) < base || (text == nullptr && offset(rows_) > 0)) {
      fail_bad_offset();
    }
    column_.values = text != nullptr ? text : "";
    if (format_.size == sizeof(int32_t) && reinterpret_cast<uintptr_t>(offsets) % 4 == 0) {
      column_.offsets = static_cast<const int32_t*>(offsets) + first_;
      return;
    }
    while (offset(rows_) - base > INT32_MAX) {
      if (rows_ == 1) {
        throw Error(ErrorKind::Limit, "one value holds more than 2 GiB");
      }
      rows_ /= 2;
    }
    column_.values += base;
    int32_t* narrow = new_offsets();
    for (size_t row = 0, rows = rows_; row <= rows; ++row) {
      narrow[row] = static_cast<int32_t>(offset(row) - base);
    }
  }

  /// Makes the offsets of copied text from `size_of_row`, and returns room for the text.
  template <typename SizeOfRow>
  char* lay_out_text(SizeOfRow size_of_row) {
    int32_t* offsets = new_offsets();
    offsets[0] = 0;
    size_t total = 0;
    for (size_t row = 0; row < rows_; ++row) {
      const size_t size = column_.is_null(row) ? 0 : size_of_row(row);
      if (size > INT32_MAX) {
        fail_bad_offset();
      }
      if (row > 0 && total + size > kMostCopiedBytes) {
        rows_ = row;
        break;
      }
      total += size;
      offsets[row + 1] = static_cast<int32_t>(total);
    }
    return new_values<char>(total);
  }

  void import_dictionary_text() {
    const ArrowArray& entries = *array_.dictionary;
    const auto offset_of = [&, size = layout_.children[0].format.size](size_t entry) {
      return load_offset(entries.buffers[1], size, entries.offset + entry);
    };
    const auto entry_of = [this](size_t row) { return integer_at(format_, array_, first_ + row); };
    char* text = lay_out_text([&](size_t row) {
      const size_t entry = entry_of(row);
      if (entry >= static_cast<size_t>(entries.length)) {
        fail_bad_offset();
      }
      return offset_of(entry + 1) - offset_of(entry);
    });
    // A copy of fixed size needs no call. The next row, or the slack, takes the excess.
    constexpr int64_t kShortText = 48;
    const char* source = static_cast<const char*>(entries.buffers[2]);
    const int32_t* offsets = column_.offsets;
    const int64_t last_short_begin = offset_of(entries.length) - kShortText;
    for (size_t row = 0, rows = rows_; row < rows; ++row) {
      const int64_t size = offsets[row + 1] - offsets[row];
      if (size == 0) {
        continue;
      }
      const int64_t begin = offset_of(entry_of(row));
      if (size <= kShortText && begin <= last_short_begin) {
        std::memcpy(text + offsets[row], source + begin, kShortText);
      } else {
        std::memcpy(text + offsets[row], source + begin, size);
      }
    }
  }

  void import_views() {
    const char* views = static_cast<const char*>(array_.buffers[1]) + (first_ * sizeof(ArrowView));
    char* text = lay_out_text([views](size_t row) { return load<ArrowView>(views, row).size; });
    const int32_t* offsets = column_.offsets;
    for (size_t row = 0, rows = rows_; row < rows; ++row) {
      const size_t size = offsets[row + 1] - offsets[row];
      if (size <= ArrowView::kLongestInline) {
        const char* inlined = views + (row * sizeof(ArrowView)) + offsetof(ArrowView, prefix);
        std::memcpy(text + offsets[row], inlined, ArrowView::kLongestInline);
      } else {
        std::memcpy(text + offsets[row], bytes_at(format_, array_, first_ + row).data(), size);
      }
    }
  }

  const FieldLayout& layout_;
  const Format& format_;
  const ArrowArray& array_;
  size_t first_;
  size_t& rows_;
  Column column_;
  std::shared_ptr<ImportedMemory> memory_;
};

Column import_by_value(const FieldLayout& layout, const ArrowArray& array, size_t begin,
                       size_t& rows) {
  ColumnBuilder builder(layout.type.storage());
  builder.reserve(rows);
  ValueReader reader;
  const bool is_bytes = layout.type.is_bytes();
  while (builder.size() < rows && !(is_bytes && builder.value_bytes() > kMostCopiedBytes)) {
    builder.append_datum(reader.read(layout, array, begin + builder.size()));
  }
  rows = builder.size();
  return builder.finish();
}

bool has_a_loop_of_its_own(const FieldLayout& layout, const ArrowArray& array) {
  if (layout.type.id == TypeId::Inet) {
    return false;
  }
  if (layout.format.layout == Layout::Dictionary) {
    return layout.children[0].format.layout == Layout::Bytes && array.dictionary->length > 0 &&
           array.dictionary->null_count == 0;
  }
  return layout.format.type.id != TypeId::Nested;
}

}  // namespace

Column import_column(const FieldLayout& layout, const ArrowArray& array, const SharedArray& batch,
                     size_t begin, size_t& rows, bool is_carried) {
  if (std::optional<Column> lists =
          import_flat_lists(layout, array, begin, rows, kMostCopiedBytes)) {
    return std::move(*lists);
  }
  // An empty array need not have any buffer.
  if (rows == 0 || !has_a_loop_of_its_own(layout, array)) {
    return import_by_value(layout, array, begin, rows);
  }
  return FlatImport(layout, array, begin, rows).run(batch, is_carried);
}

}  // namespace tenon::arrow_c
