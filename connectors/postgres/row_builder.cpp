#include "connectors/postgres/row_builder.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"

namespace tenon::io::postgres {
namespace {

void check_nesting(const Shape& shape, const Field& field, const SourceType& source) {
  const bool is_readable = !has_part(field.type, [&](const Type& part) {
    return part.nested != nullptr && !(is_list(part) && source.is_array());
  });
  if (!is_readable) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("reading the column \"{}\" of {} as {}", printable(field.name),
                            shape.label, field.type.name()),
                {}, fmt::format("read it as {}", source.natural.name()));
  }
}

}  // namespace

Error changed_type_error(const Shape& shape, const std::string& column, const Type& was) {
  return {ErrorKind::Input,
          fmt::format("the column \"{}\" of {} has changed its type, and is no {} any more",
                      printable(column), shape.label, was.name()),
          {},
          "start the job anew, or declare the columns"};
}

RowBuilder::RowBuilder(const Shape& shape, const Settings& settings, const ReadRequest& request)
    : columns_(request.columns.size()) {
  for (size_t column = 0; column < columns_; ++column) {
    if (column < request.wanted.size() && !request.wanted[column]) {
      continue;
    }
    const Field& field = request.columns[column];
    const SourceColumn& source = shape.column(field.name);
    const bool is_given =
        !request.inferred || std::ranges::any_of(settings.types, [&](const Field& typed) {
          return same_name(typed.name, field.name);
        });
    if (!is_given && !holds(field.type, source.type)) {
      throw changed_type_error(shape, field.name, field.type);
    }
    check_nesting(shape, field, source.type);
    outputs_.push_back({column, field.name, source.server_name,
                        ValueReader(source.type, field.type, is_given),
                        ColumnBuilder(field.type.storage())});
  }
}

void RowBuilder::truncate(size_t size) {
  size_ = size;
  arena_.clear();
  for (Output& output : outputs_) {
    output.builder.truncate(size);
  }
}

Batch RowBuilder::finish() {
  Batch batch{.rows = std::exchange(size_, 0), .columns = std::vector<Column>(columns_)};
  for (Output& output : outputs_) {
    batch.columns[output.column] = output.builder.finish();
  }
  return batch;
}

}  // namespace tenon::io::postgres
