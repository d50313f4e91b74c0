#include "common/arrow/export_column.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/bits.h"
#include "common/arrow/export.h"
#include "common/arrow/read_scalars.h"
#include "common/error.h"
#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "common/text/inet.h"

namespace tenon::arrow_c {
namespace {

void export_validity(const Column& column, size_t rows, ExportedArray& out) {
  if (column.valid == nullptr || std::memchr(column.valid, 0, rows) == nullptr) {
    return;
  }
  const size_t set = bytes_to_bits(column.valid, rows, out.allocate<uint8_t>(0, (rows + 7) / 8));
  out.array.null_count = static_cast<int64_t>(rows - set);
}

/// Fills the values with `convert(value)` for each row that is not NULL.
template <typename From, typename Convert>
void export_converted(const Column& column, size_t rows, ExportedArray& out, Convert convert) {
  using To = decltype(convert(From{}));
  To* values = out.allocate<To>(1, rows);
  for (size_t row = 0; row < rows; ++row) {
    values[row] = column.is_null(row) ? To{} : convert(column.at<From>(row));
  }
}

template <typename From>
void export_decimals(size_t size, const Column& column, size_t rows, ExportedArray& out) {
  if (size == 16) {
    export_converted<From>(column, rows, out, [](From value) { return Int128{value}; });
  } else if (size == 8) {
    export_converted<From>(column, rows, out, [](From v) { return static_cast<int64_t>(v); });
  } else {
    export_converted<From>(column, rows, out, [](From v) { return static_cast<int32_t>(v); });
  }
}

int64_t to_nanos(int64_t micros, const Type& type, Datum value) {
  int64_t nanos = 0;
  if (__builtin_mul_overflow(micros, 1000, &nanos)) {
    throw Error(ErrorKind::Limit, fmt::format("'{}' does not fit in Arrow's 64 bits of nanoseconds",
                                              format_value(type, value)));
  }
  return nanos;
}

[[noreturn]] void fail_unit(const Type& type, Datum value, std::string_view unit) {
  throw Error(ErrorKind::Input,
              fmt::format("'{}' cannot be held in {}, as the column's type has it",
                          format_value(type, value), unit),
              {}, kSpellingHint);
}

int64_t timestamp_in(const Format& format, int64_t micros) {
  if (!is_finite_timestamp(micros)) {
    return micros;
  }
  if (format.layout == Layout::Nanos) {
    return to_nanos(micros, TypeId::Timestamp, Datum::of(micros));
  }
  const bool in_seconds = format.layout == Layout::Seconds;
  const int64_t unit = in_seconds ? kMicrosPerSecond : kMicrosPerMilli;
  if (micros % unit != 0) {
    fail_unit(format.type, Datum::of(micros), in_seconds ? "seconds" : "milliseconds");
  }
  return micros / unit;
}

int32_t in_months(Interval value) {
  if (value.days != 0 || value.micros != 0) {
    fail_unit(TypeId::Interval, Datum::of(value), "months");
  }
  return value.months;
}

ArrowDayMillis in_days_and_millis(Interval value) {
  const int64_t millis = value.micros / kMicrosPerMilli;
  if (value.months != 0 || value.micros % kMicrosPerMilli != 0 || !std::in_range<int32_t>(millis)) {
    fail_unit(TypeId::Interval, Datum::of(value), "days and milliseconds");
  }
  return {value.days, static_cast<int32_t>(millis)};
}

/// Coarse units occur only inside nested types.
void export_times(const Format& format, const Column& column, size_t rows, ExportedArray& out) {
  switch (format.layout) {
    case Layout::DateMillis:
      return export_converted<int32_t>(column, rows, out,
                                       [](int32_t days) { return days * kMillisPerDay; });
    case Layout::Months:
      return export_converted<Interval>(column, rows, out, in_months);
    case Layout::DayMillis:
      return export_converted<Interval>(column, rows, out, in_days_and_millis);
    case Layout::MonthDayNano:
      return export_converted<Interval>(column, rows, out, [](Interval value) {
        return ArrowMonthDayNano{value.months, value.days,
                                 to_nanos(value.micros, TypeId::Interval, Datum::of(value))};
      });
    default:
      return export_converted<int64_t>(
          column, rows, out, [&format](int64_t micros) { return timestamp_in(format, micros); });
  }
}

void export_bytes(size_t offset_size, const Column& column, size_t rows, ExportedArray& out) {
  out.buffers[2] = column.values != nullptr ? column.values : "";
  if (offset_size == sizeof(int32_t)) {
    out.buffers[1] = column.offsets;
  } else {
    std::copy_n(column.offsets, rows + 1, out.allocate<int64_t>(1, rows + 1));
  }
}

void export_views(const Column& column, size_t rows, ExportedArray& out) {
  auto* views = out.allocate<ArrowView>(1, rows);
  for (size_t row = 0; row < rows; ++row) {
    views[row] = ArrowView::of(column.bytes_at(row), column.offsets[row]);
  }
  out.buffers[2] = column.values;
  *out.allocate<int64_t>(3, 1) = column.offsets[rows];
  out.array.n_buffers = 4;
}

void export_opaque(size_t size, const Column& column, size_t rows, ExportedArray& out) {
  char* values = out.allocate<char>(1, rows * size);
  std::memset(values, 0, rows * size);
  for (size_t row = 0; row < rows; ++row) {
    std::ranges::copy(column.bytes_at(row).substr(0, size), values + (row * size));
  }
}

/// Returns whether the array points into the column.
bool export_values(const Format& format, const Column& column, size_t rows, ExportedArray& out) {
  switch (format.layout) {
    case Layout::Plain:
      out.buffers[1] = column.values;
      return true;
    case Layout::Bytes:
      export_bytes(format.size, column, rows, out);
      return true;
    case Layout::Views:
      export_views(column, rows, out);
      return true;
    case Layout::Decimal:
      if (size_of(column.storage) == format.size) {
        out.buffers[1] = column.values;
        return true;
      }
      if (column.storage == Storage::Int64) {
        export_decimals<int64_t>(format.size, column, rows, out);
      } else {
        export_decimals<Int128>(format.size, column, rows, out);
      }
      return false;
    case Layout::Null:
      out.array.null_count = out.array.length;
      return false;
    case Layout::Bits:
      bytes_to_bits(reinterpret_cast<const uint8_t*>(column.values), rows,
                    out.allocate<uint8_t>(1, (rows + 7) / 8));
      return false;
    case Layout::Opaque:
      export_opaque(format.size, column, rows, out);
      return false;
    case Layout::Uuid:
      export_converted<UInt128>(column, rows, out, swap_bytes);
      return false;
    default:
      export_times(format, column, rows, out);
      return false;
  }
}

/// The buffers of views are the validity, the views, those of the pool, and their sizes.
void export_pooled_views(Column column, size_t rows, ExportedArray& out) {
  const TextPool& pool = *column.pool;
  export_column(TypeId::HugeInt, {.layout = Layout::Plain}, column, rows, out);
  const size_t count = pool.buffers.size() + 3;
  const auto** buffers = out.allocate<const void*>(2, count);
  std::ranges::copy(pool.buffers, std::copy_n(out.buffers.begin(), 2, buffers));
  buffers[count - 1] = pool.sizes.empty() ? static_cast<const void*>("") : pool.sizes.data();
  out.array.buffers = buffers;
  out.array.n_buffers = static_cast<int64_t>(count);
  out.pool = std::move(column.pool);
}

void export_text(TextForm form, Column column, size_t rows, ExportedArray& out) {
  if (form == TextForm::Dictionary) {
    const Column codes = with_dictionary(column, rows);
    export_column(TypeId::Integer, {.layout = Layout::Plain}, codes, rows, out);
    export_text(TextForm::Offsets, codes.pool->entries, codes.pool->count, out.add_dictionary());
  } else if (column.pool != nullptr && column.pool->form == form) {
    export_pooled_views(std::move(column), rows, out);
  } else {
    const Format format{form == TextForm::Views ? Layout::Views : Layout::Bytes, sizeof(int32_t)};
    export_column(TypeId::Varchar, format,
                  column.pool != nullptr ? with_offsets(column, rows) : std::move(column), rows,
                  out);
  }
}

Column inet_texts(const Column& column, size_t rows) {
  ColumnBuilder texts(Storage::Bytes);
  for (size_t row = 0; row < rows; ++row) {
    column.is_null(row) ? texts.append_null()
                        : texts.append_bytes(Inet::of(column.bytes_at(row)).text());
  }
  return texts.finish();
}

void check_fits_decimal(const Column& integers, size_t rows) {
  for (size_t row = 0; row < rows; ++row) {
    const auto value = integers.at<Int128>(row);
    if (!fits_digits(value, kWidestDecimal) && !integers.is_null(row)) {
      throw Error(
          ErrorKind::Limit,
          fmt::format("Arrow and Parquet hold a HUGEINT in 38 digits, but {} has 39", value), {},
          "cast it to VARCHAR or DOUBLE");
    }
  }
}

}  // namespace

void export_column(const Type& type, const Format& format, Column column, size_t rows,
                   ExportedArray& out) {
  if (rows == 0) {
    // Consumers expect buffers, and one offset, even where the column has no memory at all.
    alignas(16) static constexpr std::array<int32_t, 4> kZeros{};
    column = {.storage = type.storage(),
              .values = reinterpret_cast<const char*>(kZeros.data()),
              .offsets = kZeros.data()};
  }
  if (type.id == TypeId::Inet && rows > 0) {
    column = inet_texts(column, rows);
  }
  out.array.length = static_cast<int64_t>(rows);
  out.array.n_buffers = static_cast<int64_t>(buffer_count(format.layout));
  if (has_validity(format.layout)) {
    export_validity(column, rows, out);
  }
  if (type.nested && type.nested->kind != NestedType::Kind::Other) {
    export_children(*type.nested, format, column, rows, out);
  } else if (export_values(format, column, rows, out)) {
    out.owner = std::move(column.owner);
  }
}

void export_batch(const Schema& columns, Batch batch, ArrowArray* out, TextForm form) {
  Children arrays = Siblings::make(columns.size());
  batch.columns.resize(batch.rows == 0 ? columns.size() : batch.columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type& type = columns[i].type;
    try {
      Column& column = batch.columns[i];
      if (type.id == TypeId::HugeInt) {
        check_fits_decimal(column, batch.rows);
      }
      if (type.id == TypeId::Varchar) {
        export_text(form, std::move(column), batch.rows, (*arrays)[i]);
      } else {
        export_column(type, format_of(type), std::move(column), batch.rows, (*arrays)[i]);
      }
    } catch (const Error& error) {
      throw Error(error.kind(),
                  fmt::format("column \"{}\": {}", printable(columns[i].name), error.message()), {},
                  error.hint());
    }
  }
  Siblings::export_as_batch(std::move(arrays), batch.rows, out);
}

}  // namespace tenon::arrow_c
