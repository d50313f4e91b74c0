#include "common/arrow/read_scalars.h"

#include <fmt/format.h>

#include "common/error.h"

namespace tenon::arrow_c {
namespace {

std::string_view viewed_bytes(const ArrowArray& array, size_t slot) {
  const auto view = load<ArrowView>(array.buffers[1], slot);
  const auto size = static_cast<size_t>(view.size);
  if (size <= ArrowView::kLongestInline) {
    const char* views = static_cast<const char*>(array.buffers[1]);
    return {views + (slot * sizeof view) + offsetof(ArrowView, prefix), size};
  }
  // The data buffers follow the views, and the last buffer holds their sizes.
  const void* sizes = array.buffers[array.n_buffers - 1];
  if (view.size < 0 || view.offset < 0 || view.buffer < 0 || view.buffer >= array.n_buffers - 3 ||
      int64_t{view.offset} + view.size > load<int64_t>(sizes, view.buffer)) {
    fail_bad_offset();
  }
  return {static_cast<const char*>(array.buffers[2 + view.buffer]) + view.offset, size};
}

}  // namespace

void fail_too_fine(std::string_view what, int64_t nanos) {
  // In the message, since a rejected row keeps no hint.
  const std::string_view cure = what == "timestamp" ? "declare the column as TIMESTAMP_NS"
                                                    : "round the column to microseconds first";
  throw Error(
      ErrorKind::Input,
      fmt::format("the {} of {} nanoseconds is finer than a microsecond; {}", what, nanos, cure));
}

void fail_out_of_range(Int128 value, std::string_view unit, const Type& type) {
  throw Error(ErrorKind::Input,
              fmt::format("the value {} ({}) is out of range for {}", value, unit, type.name()));
}

void fail_partial_day(int64_t millis) {
  throw Error(ErrorKind::Input,
              fmt::format("the date of {} milliseconds is not a whole number of days", millis));
}

void fail_bad_offset() {
  throw Error(ErrorKind::Input, "an offset or an index points outside its array");
}

std::string_view bytes_at(const Format& format, const ArrowArray& array, size_t slot) {
  if (format.layout == Layout::Views) {
    return viewed_bytes(array, slot);
  }
  if (format.layout == Layout::Opaque) {
    return {static_cast<const char*>(array.buffers[1]) + (slot * format.size), format.size};
  }
  const int64_t begin = load_offset(array.buffers[1], format.size, slot);
  const int64_t end = load_offset(array.buffers[1], format.size, slot + 1);
  if (begin < 0 || end < begin) {
    fail_bad_offset();
  }
  return {static_cast<const char*>(array.buffers[2]) + begin, static_cast<size_t>(end - begin)};
}

}  // namespace tenon::arrow_c
