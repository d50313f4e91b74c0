#pragma once

#include <cstddef>
#include <string>

#include "common/column.h"
#include "connectors/warnings.h"

namespace tenon::io::avro {

/// The schema of rows, as JSON: a record whose fields may all be null. It warns of each name that
/// Avro does not allow, and changes it.
std::string row_schema(const Schema& columns, const Warn& warn);
/// The schema of values of one type that are not NULL.
std::string value_schema(const Type& type, const Warn& warn);

/// These append what those two describe.
void put_row(const Schema& columns, const Batch& batch, size_t row, std::string& out);
void put_value(const Type& type, Datum value, std::string& out);

}  // namespace tenon::io::avro
