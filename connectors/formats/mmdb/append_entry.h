#pragma once

#include <arrow/array/builder_base.h>

#include "connectors/formats/mmdb/record_reader.h"
#include "connectors/formats/mmdb/value_shape.h"

namespace tenon::io::mmdb {

/// Appends a value that `shape` was surveyed from to a builder of `arrow_type_of(shape)`.
void append_entry(RecordReader& reader, const Entry& entry, const ValueShape& shape,
                  arrow::ArrayBuilder& builder);

}  // namespace tenon::io::mmdb
