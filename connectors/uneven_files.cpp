#include "connectors/uneven_files.h"

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::io {

Column repeated(const Value& value, size_t rows) {
  ColumnBuilder builder(value.type().storage());
  builder.reserve(rows);
  const std::optional<Datum> datum = value.is_null() ? std::nullopt : std::optional(value.datum());
  for (size_t row = 0; row < rows; ++row) {
    builder.append_datum(datum);
  }
  return builder.finish();
}

void warn_of_later_column(Warnings& warnings, std::string_view path, std::string_view column) {
  warnings.add("later column", column, [&] {
    return fmt::format(
        "{} has the column \"{}\", which is left out since the first file lacks it; to keep it, "
        "say WITH (union_by_name = true)",
        printable(path), printable(column));
  });
}

}  // namespace tenon::io
