#include "connectors/formats/debezium/row_reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::io::debezium {

RowReader::RowReader(const std::string& relation, const ReadRequest& request,
                     const Settings& settings, JsonParts& json, CellReader& cells)
    : relation_(relation),
      warn_(request.host.warn),
      json_(json),
      cells_(cells),
      was_absent_(request.columns.size()) {
  for (const Field& column : request.columns) {
    const auto own = settings.column_units.find(lower_ascii(column.name));
    const bool has_own = own != settings.column_units.end();
    converters_.push_back({.column = column,
                           .unit = has_own ? own->second : settings.unit,
                           .base64_decimals = settings.base64_decimals,
                           .binary = settings.binary,
                           .doubts_unit = !has_own,
                           .warn = warn_});
  }
}

ImageRow RowReader::read(const Image& image, const Forms& forms,
                         const std::vector<size_t>& columns) {
  ImageRow row{std::vector<Cell>(converters_.size())};
  for (const size_t column : columns) {
    const CellPlace place{image.object, column};
    const std::string_view written = value_of(image.members, converters_[column].column.name);
    read_cell(cells_.value(written, place), forms[column], place, row);
  }
  return row;
}

void RowReader::read_cell(JsonValue value, const FieldForm& form, CellPlace place, ImageRow& row) {
  if (is_unavailable(value)) {
    row.unavailable.push_back(place.column);
  } else {
    row.cells[place.column] = converters_[place.column].convert(value, form, place, json_, cells_);
  }
}

void RowReader::warn_of_absent(const Image& image, const ImageRow& row,
                               const std::vector<size_t>& columns) {
  for (const size_t column : columns) {
    const std::string& name = converters_[column].column.name;
    if (row.cells[column] || was_absent_[column] || has_member(image.members, name)) {
      continue;
    }
    was_absent_[column] = true;
    std::vector<std::string> names;
    std::ranges::transform(image.members, std::back_inserter(names), &JsonMember::name);
    const std::string nearest = suggest_name(name, names);
    warn_(fmt::format("a message of {} has no column \"{}\", which is NULL in each such row{}{}",
                      printable(relation_), printable(name), nearest.empty() ? "" : "; ", nearest));
  }
}

}  // namespace tenon::io::debezium
