#include "connectors/files/columnar/nanoseconds.h"

#include <algorithm>
#include <exception>

#include "common/arrow/finer_times.h"
#include "common/names.h"

namespace tenon::io {
namespace {

bool has_finer_time(const OpenRecords& file, int column) {
  const Thresholds thresholds;
  file.records->select({.columns = {column},
                        .rows = thresholds.scan_rows,
                        .batch = {Account(), thresholds.batch_bytes, 1}});
  return arrow_c::has_finer_times(*file.records->schema(), file.columns[column],
                                  [&] { return file.records->next(); });
}

/// Says whether the file has any column in nanoseconds.
bool look_into(const ColumnarFiles& files, const RecordBytes& bytes, Schema& columns) {
  const OpenRecords file = files.open(bytes);
  const arrow_c::Owned<ArrowSchema> schema = file.records->schema();
  bool has_any = false;
  for (int index = 0; index < schema->n_children; ++index) {
    const auto own = std::ranges::find_if(
        columns, [&](const Field& each) { return same_name(each.name, file.columns[index].name); });
    const std::optional<Type> finer =
        own == columns.end() ? std::nullopt
                             : arrow_c::type_with_nanos(*schema->children[index], own->type);
    has_any |= finer.has_value();
    if (finer && has_finer_time(files.open(bytes), index)) {
      own->type = *finer;
    }
  }
  return has_any;
}

}  // namespace

void find_nanoseconds(const ColumnarFiles& files, Schema& columns) {
  for (const ListedFile& listed : files.list) {
    const RecordBytes bytes = files.bytes_of(listed);
    try {
      if (!look_into(files, bytes, columns)) {
        return;
      }
    } catch (const std::exception&) {
      // Whoever reads the rows reports the damage, if the query needs them.
      return;
    }
  }
}

}  // namespace tenon::io
