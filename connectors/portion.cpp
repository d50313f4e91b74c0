#include "connectors/portion.h"

#include "common/names.h"

namespace tenon::io {

Account reading_account(const Host& host, std::string_view relation) {
  return {host.budget, Budget::Use::Work, "reading " + printable(relation)};
}

Account writing_account(const Host& host) {
  return {host.budget, Budget::Use::Work, "writing the output"};
}

size_t value_bytes(const Batch& batch, size_t begin, size_t count) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    if (column.offsets != nullptr) {
      bytes += column.offsets[begin + count] - column.offsets[begin] + (count * sizeof(int32_t));
    } else if (column.values != nullptr) {
      bytes += count * size_of(column.storage);
    }
  }
  return bytes;
}

}  // namespace tenon::io
