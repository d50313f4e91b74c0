#include "runtime/summary/window_functions.h"

#include "common/error.h"
#include "runtime/exec/cancellation.h"
#include "runtime/summary/frame_folder.h"

namespace tenon::runtime {
namespace {

using WindowPlace = Partitions::Place;

std::optional<int64_t> number_at(const Column& column, size_t row) {
  return column.is_null(row) ? std::nullopt : std::optional(column.at<int64_t>(row));
}

/// The first tiles have one row more than the others.
std::optional<Datum> tile_of(const WindowPlace& place, std::optional<int64_t> wanted) {
  if (!wanted) {
    return std::nullopt;
  }
  if (*wanted < 1) {
    throw Error(ErrorKind::Trap, "ntile needs a number above zero");
  }
  const size_t rows = place.partition.end - place.partition.begin;
  const size_t tiles = std::min<size_t>(*wanted, rows);
  const size_t small = rows / tiles;
  const size_t in_large = rows % tiles * (small + 1);
  const size_t index = place.row - place.partition.begin;
  return Datum::of(
      1 + (index < in_large ? index / (small + 1) : (rows % tiles) + ((index - in_large) / small)));
}

Datum rank_of(WindowFunction function, const WindowPlace& place, RowRange peers) {
  const auto [begin, end] = place.partition;
  const auto share = [](size_t part, size_t whole) {
    return Datum::of(static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1)));
  };
  switch (function) {
    case WindowFunction::RowNumber:
      return Datum::of(place.row - begin + 1);
    case WindowFunction::Rank:
      return Datum::of(peers.begin - begin + 1);
    case WindowFunction::DenseRank:
      return Datum::of(place.group - place.groups.begin + 1);
    case WindowFunction::PercentRank:
      return share(peers.begin - begin, end - begin - 1);
    default:
      return share(peers.end - begin, end - begin);
  }
}

/// The functions that give the value of another row. Under IGNORE NULLS, only rows with a value
/// count.
class ValuePicker {
 public:
  ValuePicker(const Batch& rows, const WindowCallCode& call)
      : rows_(rows), call_(call), values_(rows.columns[call.arguments[0]]) {
    skips_nulls_ = call.ignore_nulls && values_.valid != nullptr;
    for (size_t row = 0; skips_nulls_ && row <= rows.rows; ++row) {
      counted_before_.push_back(counted_.size());
      if (row < rows.rows && !values_.is_null(row)) {
        counted_.push_back(row);
      }
    }
  }

  std::optional<Datum> shifted(const WindowPlace& place) const {
    const std::optional<int64_t> offset =
        call_.arguments.size() > 1 ? number_at(argument(1), place.row) : 1;
    if (!offset || *offset == 0) {
      return offset ? values_.datum_at(place.row) : std::nullopt;
    }
    const Int128 ahead =
        call_.function == WindowFunction::Lead ? Int128{*offset} : -Int128{*offset};
    const RowRange rows = ahead > 0 ? RowRange{place.row + 1, place.partition.end}
                                    : RowRange{place.partition.begin, place.row};
    if (const std::optional<size_t> row =
            nth_in({rows}, ahead > 0 ? ahead - 1 : count_in({rows}) + ahead)) {
      return values_.datum_at(*row);
    }
    return call_.arguments.size() > 2 ? argument(2).datum_at(place.row) : std::nullopt;
  }

  std::optional<Datum> framed(const WindowPlace& place, const Frames::Parts& frame) const {
    Int128 index = call_.function == WindowFunction::LastValue ? count_in(frame) - 1 : 0;
    if (call_.function == WindowFunction::NthValue) {
      index = Int128{number_at(argument(1), place.row).value_or(0)} - 1;
    }
    return nth_in(frame, index).and_then([&](size_t row) { return values_.datum_at(row); });
  }

 private:
  const Column& argument(size_t index) const { return rows_.columns[call_.arguments[index]]; }
  size_t counted_before(size_t row) const { return skips_nulls_ ? counted_before_[row] : row; }

  Int128 count_in(const Frames::Parts& parts) const {
    return std::ranges::fold_left(parts, size_t{0}, [&](size_t count, RowRange part) {
      return count + counted_before(part.end) - counted_before(part.begin);
    });
  }

  /// `index` counts from 0.
  std::optional<size_t> nth_in(const Frames::Parts& parts, Int128 index) const {
    for (const RowRange part : parts) {
      const size_t first = counted_before(part.begin);
      const size_t count = counted_before(part.end) - first;
      if (index >= 0 && index < count) {
        const size_t number = first + static_cast<size_t>(index);
        return skips_nulls_ ? counted_[number] : number;
      }
      index -= count;
    }
    return std::nullopt;
  }

  const Batch& rows_;
  const WindowCallCode& call_;
  const Column& values_;
  bool skips_nulls_ = false;
  Counted<uint32_t> counted_{Account::current()};
  Counted<uint32_t> counted_before_{Account::current()};
};

}  // namespace

Column window_column(const Partitions& partitions, const WindowCallCode& call,
                     const Options& options) {
  using enum WindowFunction;
  const Batch& rows = partitions.rows();
  ColumnBuilder column(call.storage);
  column.reserve(rows.rows);
  const auto fill = [&](const auto& result_at) {
    partitions.for_each_row([&](const WindowPlace& place) {
      if (place.row % kFrame == 0) {
        check_cancelled(options);
      }
      column.append_datum(result_at(place));
    });
  };
  const Frames frames(partitions, call);
  if (call.function < Ntile) {
    fill([&](const WindowPlace& place) {
      return rank_of(call.function, place, partitions.peers_of(place));
    });
  } else if (call.function == Ntile) {
    fill([&](const WindowPlace& place) {
      return tile_of(place, number_at(rows.columns[call.arguments[0]], place.row));
    });
  } else if (call.function == Aggregate) {
    FrameFolder folder(partitions, call, options);
    fill([&](const WindowPlace& place) { return folder.result_for(frames.of(place)); });
  } else {
    const ValuePicker picker(rows, call);
    const bool shifts = call.function == Lag || call.function == Lead;
    fill([&](const WindowPlace& place) {
      return shifts ? picker.shifted(place) : picker.framed(place, frames.of(place));
    });
  }
  return column.finish();
}

}  // namespace tenon::runtime
