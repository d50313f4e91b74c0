#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/output.h"
#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {

/// A file of numbered rows in each format that is both written and read. The parameter is its name.
class EveryFormat : public TextInputs, public testing::WithParamInterface<std::string> {
 protected:
  using TextOfRow = std::function<std::string(size_t row)>;

  /// Gives the sink a few rows at a time.
  void write_rows(size_t count, const TextOfRow& text_of_row, io::WriteRequest request = {}) const;

  std::unique_ptr<runtime::Source> source(io::ReadRequest request = {}) const;

  /// Reads to the end, and gives the number of rows, each of which must be as it was written.
  static size_t count_rows(runtime::Source& source, const TextOfRow& text_of_row, size_t first = 0);

  Schema columns_ = {{"n", TypeId::BigInt}, {"s", TypeId::Varchar}};
};

inline auto every_format() {
  return testing::Values("t.csv", "t.tsv.gz", "t.ndjson", "t.parquet", "t.arrow", "t.arrows");
}

/// Of varying length, with all that needs quotes or escapes.
std::string awkward_text(size_t row);

}  // namespace tenon::test
