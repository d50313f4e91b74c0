#pragma once

#include <cstddef>

#include "common/column.h"

namespace tenon::io {

/// What is worth its time in writing one Parquet column. Each takes longer than plain values do.
struct ColumnTuning {
  bool dictionary = true;
  bool compression = true;
  /// The least and the greatest value, by which a reader can skip row groups.
  bool statistics = true;
  /// Small steps between integers take a few bits each, and need no compression.
  bool deltas = false;
};

/// Judges by the first rows. A wrong guess costs time or space, never a value.
ColumnTuning tune_column(const Type& type, const Column& column, size_t rows);

}  // namespace tenon::io
