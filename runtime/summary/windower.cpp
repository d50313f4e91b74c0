#include "runtime/summary/windower.h"

#include "runtime/summary/window_functions.h"

namespace tenon::runtime {

Batch Windower::read_partitions() {
  const std::span<const SortColumn> partition =
      std::span(code_.sort.order).first(code_.partition_columns);
  std::vector<ColumnBuilder> columns;
  for (const Field& input : code_.sort.inputs) {
    columns.emplace_back(input.type.storage());
  }
  Batch whole;
  std::optional<std::string> first_key;
  while (ahead_.rows > 0 || (ahead_ = sorter_.next().value_or(Batch())).rows > 0) {
    const Column keys = sort_keys(ahead_, code_.sort.inputs, partition);
    const std::string_view last_key = keys.bytes_at(ahead_.rows - 1);
    first_key = first_key.value_or(std::string(keys.bytes_at(0)));
    // The last partition may go on in the next batch, so it waits, unless it is the only one.
    const bool is_cut = last_key != *first_key;
    size_t end = ahead_.rows;
    while (is_cut && end > 0 && keys.bytes_at(end - 1) == last_key) {
      --end;
    }
    for (size_t column = 0; column < columns.size(); ++column) {
      append_range(columns[column], ahead_.columns[column], 0, end);
    }
    whole.rows += end;
    ahead_ = ahead_.slice(end, ahead_.rows - end);
    if (is_cut) {
      break;
    }
  }
  std::ranges::transform(columns, std::back_inserter(whole.columns), &ColumnBuilder::finish);
  return whole;
}

std::optional<Batch> Windower::next() {
  if (given_ == done_.rows) {
    done_ = {};
    given_ = 0;
    const Account account(workspace_.options().budget, Budget::Use::Work,
                          "holding a partition of a window");
    const AccountScope scope(account);
    const Partitions partitions(code_, read_partitions());
    done_ = with_columns(partitions.rows(), code_.passed);
    for (const WindowCallCode& call : code_.calls) {
      done_.columns.push_back(window_column(partitions, call, workspace_.options()));
    }
  }
  const size_t count = std::min(done_.rows - given_, workspace_.batch_rows());
  return count == 0 ? std::nullopt
                    : std::optional(done_.slice(std::exchange(given_, given_ + count), count));
}

}  // namespace tenon::runtime
