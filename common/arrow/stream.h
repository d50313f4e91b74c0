#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/arrow/owned.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// Reads the record batches of a host's stream. Its failures are thrown as error[input].
class StreamReader {
 public:
  /// Moves from `stream`, even if this call throws. `relation` names it in errors.
  StreamReader(ArrowArrayStream* stream, std::string relation);

  const ArrowSchema& schema() const { return *schema_; }
  /// Null at the end.
  SharedArray next();

 private:
  void check(int status);

  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::string relation_;
};

/// Gives the next batch, or nothing at the end.
using BatchSource = std::move_only_function<std::optional<Batch>()>;

/// Fills `out` with a stream that pulls from `next`. Whatever that throws becomes the stream's
/// last error, worded `error[CLASS]: message`.
void export_stream(Schema columns, BatchSource next, ArrowArrayStream* out,
                   TextForm form = TextForm::Offsets);

}  // namespace tenon::arrow_c
