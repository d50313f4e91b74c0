#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/column.h"
#include "connectors/formats/lines/cells.h"

namespace tenon::io {

/// Text that is written in place.
struct TextBuffer {
  Buffer memory;
  size_t size = 0;

  std::string_view view() const { return {memory.data(), size}; }
};

/// Writes rows as lines of CSV, TSV or JSON. It is immutable, so threads may share it.
class LineFormatter {
 public:
  LineFormatter(Schema columns, LineStyle style);

  /// The line of names; nothing for JSON.
  std::string header() const;

  /// About how many bytes `count` rows from `begin` on will take.
  size_t estimate(const Batch& batch, size_t begin, size_t count) const;

  /// How many rows from `begin` on take about `bytes`: at least one, and at most `most`.
  size_t rows_in(size_t bytes, const Batch& batch, size_t begin, size_t most) const;

  void append(const Batch& batch, TextBuffer& out) const;

 private:
  /// What stands before a value: `,` or `,"name":`.
  struct Prefix {
    /// Padded, so that it can be copied in whole blocks.
    std::string text;
    size_t size = 0;
  };

  Schema columns_;
  LineStyle style_;
  std::vector<Prefix> prefixes_;
  /// Of one line, without its values.
  size_t frame_bytes_ = 0;
};

}  // namespace tenon::io
