#pragma once

#include <memory>

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>

#include "common/arrow/owned.h"
#include "connectors/formats/columnar/libarrow.h"

/// libarrow's objects as the C structs that tenon imports.
namespace tenon::io {

inline arrow_c::Owned<ArrowSchema> to_c_schema(const arrow::Schema& schema) {
  arrow_c::Owned<ArrowSchema> exported;
  check(arrow::ExportSchema(schema, exported.get()));
  return exported;
}

inline arrow_c::SharedArray to_c_batch(const arrow::RecordBatch& batch) {
  ArrowArray exported{};
  check(arrow::ExportRecordBatch(batch, &exported));
  return arrow_c::adopt(&exported);
}

}  // namespace tenon::io
