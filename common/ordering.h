#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// The terms of ORDER BY and OVER, which every layer from the parser to the runtime shares.
namespace tenon {

struct Direction {
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const Direction& other) const = default;
};

struct SortColumn {
  size_t column = 0;
  Direction direction;
};

enum class WindowFunction : uint8_t {
  RowNumber,
  Rank,
  DenseRank,
  PercentRank,
  CumeDist,
  Ntile,
  Lag,
  Lead,
  FirstValue,
  LastValue,
  NthValue,
  Aggregate,
};

/// In the same order. An aggregate has a name of its own.
inline constexpr std::array<std::string_view, 11> kWindowFunctionNames = {
    "row_number", "rank", "dense_rank",  "percent_rank", "cume_dist", "ntile",
    "lag",        "lead", "first_value", "last_value",   "nth_value"};

enum class FrameUnit : uint8_t { Rows, Range, Groups };
/// In the order in which they lie.
enum class FrameEdge : uint8_t { First, Preceding, Current, Following, Last };
enum class FrameExclusion : uint8_t { Nothing, CurrentRow, Group, Ties };

/// A window frame, without the distances of its edges.
struct FrameShape {
  FrameUnit unit = FrameUnit::Range;
  FrameEdge start = FrameEdge::First;
  FrameEdge end = FrameEdge::Current;
  FrameExclusion exclusion = FrameExclusion::Nothing;

  bool operator==(const FrameShape& other) const = default;
};

}  // namespace tenon
