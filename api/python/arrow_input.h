#pragma once

#include <memory>
#include <utility>

#include "api/python/calls.h"
#include "common/arrow/owned.h"

namespace tenon::python {

using arrow_c::Owned;

/// The rows of a Python object: one batch with its schema, or a stream.
struct ArrowInput {
  explicit ArrowInput(Owned<ArrowArrayStream> rows) : stream(std::move(rows)) {}
  /// Raises TypeError if `object` speaks neither PyCapsule protocol.
  explicit ArrowInput(nb::handle object);

  /// Leaves the rows in `stream`, whichever way they came.
  ArrowArrayStream* as_stream();

  Owned<ArrowSchema> schema;
  Owned<ArrowArray> batch;
  Owned<ArrowArrayStream> stream;
};

/// Exports pyarrow's record batches. Comparing a schema with the last is cheaper than exporting it.
class BatchExporter {
 public:
  /// Moves `batch` to `out`, and gives its schema.
  std::shared_ptr<Owned<ArrowSchema>> export_batch(nb::handle batch, ArrowArray* out);

 private:
  nb::object last_;
  std::shared_ptr<Owned<ArrowSchema>> exported_;
};

bool has_rows(nb::handle object);
Owned<ArrowSchema> schema_of(nb::handle object);

/// Moves `schema` into a pyarrow.Schema.
nb::object to_pyarrow(Owned<ArrowSchema> schema);
/// Moves `batch` into a pyarrow.RecordBatch.
nb::object to_pyarrow(Owned<ArrowArray> batch, nb::handle schema);

}  // namespace tenon::python
