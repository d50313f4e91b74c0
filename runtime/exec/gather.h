#pragma once

#include <cstdint>
#include <span>

#include "common/column.h"
#include "runtime/table/row_store.h"

/// Copying chosen values to the end of a column.
namespace tenon::runtime {

/// Output that is written past the cache is not first read into it, which saves a third of the
/// traffic. Whoever asked for that calls `finish_uncached_writes` before another thread reads it.
enum class Caching : uint8_t { Cached, Uncached };
void finish_uncached_writes();

/// Rows `ids` of fixed-width values, counted from row `begin` of `column`. Those of a driving
/// column ascend, and the rows after them are prefetched.
void gather_driving(ColumnBuilder& target, const Column& column, size_t begin,
                    std::span<const uint32_t> ids, Caching caching);
/// Values that are `width` bytes wide, and `stride` apart.
void gather_stored(ColumnBuilder& target, const char* values, size_t width, size_t stride,
                   std::span<const uint32_t> ids, Caching caching);

/// These set the validity of the values that were just added.
void gather_validity(ColumnBuilder& target, const Column& column, size_t begin,
                     std::span<const uint32_t> ids);
void gather_validity(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                     std::span<const uint32_t> ids);
/// For a field that is NULL only in the miss row.
void nullify_misses(ColumnBuilder& target, std::span<const uint32_t> ids);

/// A field of stored rows, with its validity.
void gather_field(ColumnBuilder& target, const RowStore& rows, const RowField& field,
                  std::span<const uint32_t> ids);

void append_values(ColumnBuilder& target, Storage storage, const ValueArray& values,
                   uint32_t count);

/// An entry of computed Bytes, which is empty for NULL.
inline std::string_view text_in(const ValueArray& values, size_t index) {
  return values.valid[index] == 0 ? std::string_view()
                                  : load<Datum>(values.values + (index * sizeof(Datum))).bytes();
}

/// Entry `index` of `values`.
std::optional<Datum> datum_in(const ValueArray& values, Storage storage, uint32_t index);
Value value_in(const ValueArray& values, const Type& type, uint32_t index);

}  // namespace tenon::runtime
