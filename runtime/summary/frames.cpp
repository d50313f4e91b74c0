#include "runtime/summary/frames.h"

#include <ranges>

#include "common/error.h"

namespace tenon::runtime {

Partitions::Partitions(const WindowCode& code, Batch rows) : code_(code), rows_(std::move(rows)) {
  if (rows_.rows > UINT32_MAX / 2) {
    throw Error(ErrorKind::Limit, "a partition of a window has more than 2^31 rows");
  }
  const std::span<const SortColumn> order = code.sort.order;
  const Column partition_keys =
      sort_keys(rows_, code.sort.inputs, order.first(code.partition_columns));
  order_keys_ = sort_keys(rows_, code.sort.inputs, order.subspan(code.partition_columns));
  for (size_t row = 0; row < rows_.rows; ++row) {
    const bool begins_partition =
        row == 0 || partition_keys.bytes_at(row) != partition_keys.bytes_at(row - 1);
    if (begins_partition) {
      first_groups_.push_back(first_rows_.size());
    }
    if (begins_partition || order_keys_.bytes_at(row) != order_keys_.bytes_at(row - 1)) {
      first_rows_.push_back(row);
    }
  }
  first_groups_.push_back(first_rows_.size());
  first_rows_.push_back(rows_.rows);
}

Frames::Frames(const Partitions& partitions, const WindowCallCode& call)
    : partitions_(partitions),
      shape_(call.frame),
      start_(make_edge(shape_.start, false, call.start)),
      end_(make_edge(shape_.end, true, call.end)) {}

Frames::Edge Frames::make_edge(FrameEdge kind, bool is_end, std::optional<size_t> column) const {
  Edge edge{kind, is_end, column ? &partitions_.rows().columns[*column] : nullptr};
  if (column && shape_.unit == FrameUnit::Range) {
    const SortCode& sort = partitions_.code().sort;
    edge.keys = sort_keys(partitions_.rows(), sort.inputs,
                          std::array{SortColumn{*column, sort.order.back().direction}});
  }
  return edge;
}

/// The edge of a row whose own value is NULL is NULL too, and so lies among its peers.
size_t Frames::row_by_value(const Edge& edge, const Partitions::Place& place) const {
  const Column& keys = partitions_.order_keys();
  const std::string_view own = keys.bytes_at(place.row);
  const std::string_view key = edge.keys.bytes_at(place.row);
  if (key[0] != own[0] || (edge.kind == FrameEdge::Preceding ? key > own : key < own)) {
    throw Error(ErrorKind::Trap, "the distance of a RANGE is NULL or below zero");
  }
  const auto rows = std::views::iota(place.partition.begin, place.partition.end);
  const auto is_before = [&](size_t row) {
    return edge.is_end ? keys.bytes_at(row) <= key : keys.bytes_at(row) < key;
  };
  return place.partition.begin + (std::ranges::partition_point(rows, is_before) - rows.begin());
}

size_t Frames::row_at(const Edge& edge, const Partitions::Place& place) const {
  if (edge.kind == FrameEdge::First || edge.kind == FrameEdge::Last) {
    return edge.is_end ? place.partition.end : place.partition.begin;
  }
  if (edge.distances != nullptr && shape_.unit == FrameUnit::Range) {
    return row_by_value(edge, place);
  }
  if (edge.distances != nullptr && edge.distances->is_null(place.row)) {
    throw Error(ErrorKind::Trap, "the distance of a window frame is NULL");
  }
  const Int128 distance = edge.distances != nullptr ? edge.distances->at<int64_t>(place.row) : 0;
  const auto moved = [&](size_t from, RowRange bounds) {
    const Int128 target =
        from + (edge.kind == FrameEdge::Preceding ? -distance : distance) + (edge.is_end ? 1 : 0);
    return static_cast<size_t>(std::clamp<Int128>(target, bounds.begin, bounds.end));
  };
  return shape_.unit == FrameUnit::Rows
             ? moved(place.row, place.partition)
             : partitions_.first_row_of(moved(place.group, place.groups));
}

Frames::Parts Frames::of(const Partitions::Place& place) const {
  const size_t begin = row_at(start_, place);
  const size_t end = std::max(begin, row_at(end_, place));
  if (shape_.exclusion == FrameExclusion::Nothing) {
    return {{{begin, end}}};
  }
  const auto within = [&](RowRange range) {
    return RowRange{std::clamp(range.begin, begin, end), std::clamp(range.end, begin, end)};
  };
  const RowRange own = within({place.row, place.row + 1});
  const RowRange left_out =
      shape_.exclusion == FrameExclusion::CurrentRow ? own : within(partitions_.peers_of(place));
  return {{{begin, left_out.begin},
           shape_.exclusion == FrameExclusion::Ties ? own : RowRange(),
           {left_out.end, end}}};
}

}  // namespace tenon::runtime
