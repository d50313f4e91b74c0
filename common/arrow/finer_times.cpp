#include "common/arrow/finer_times.h"

#include <string_view>
#include <utility>

#include "common/text/calendar.h"

namespace tenon::arrow_c {
namespace {

bool has_finer_time(const Batch& batch) {
  const Column& times = batch.columns[0];
  for (size_t row = 0; row < batch.rows; ++row) {
    const auto nanos = times.at<int64_t>(row);
    if (nanos % 1000 != 0 && !times.is_null(row) && is_finite_timestamp(nanos)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool is_in_nanos(const ArrowSchema& field) {
  return std::string_view(field.dictionary != nullptr ? field.dictionary->format : field.format)
      .starts_with("tsn");
}

bool has_finer_times(const ArrowSchema& schema, const std::string& column,
                     const std::function<SharedArray()>& next) {
  const Importer importer(schema, {{column, TypeId::TimestampNs}}, "");
  while (const SharedArray array = next()) {
    for (size_t begin = 0; std::cmp_less(begin, array->length);) {
      const Batch batch = importer.import(array, begin, array->length - begin);
      if (has_finer_time(batch)) {
        return true;
      }
      begin += batch.rows;
    }
  }
  return false;
}

}  // namespace tenon::arrow_c
