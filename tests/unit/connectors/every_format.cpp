#include "tests/unit/connectors/every_format.h"

#include <utility>

namespace tenon::test {

void EveryFormat::write_rows(size_t count, const TextOfRow& text_of_row,
                             io::WriteRequest request) const {
  constexpr size_t kBatchRows = 1000;
  constexpr size_t kBatchBytes = size_t{1} << 20;
  request.path = path(GetParam());
  request.columns = columns_;
  const auto sink = io::open_output(request);
  for (size_t row = 0; row < count;) {
    ColumnBuilder numbers(Storage::Int64);
    ColumnBuilder texts(Storage::Bytes);
    for (; row < count && texts.size() < kBatchRows && texts.value_bytes() < kBatchBytes; ++row) {
      numbers.append(static_cast<int64_t>(row));
      texts.append_bytes(text_of_row(row));
    }
    sink->write({.rows = texts.size(), .columns = {numbers.finish(), texts.finish()}});
  }
  sink->finish();
}

std::unique_ptr<runtime::Source> EveryFormat::source(io::ReadRequest request) const {
  request.columns = columns_;
  return open(GetParam())->read(request);
}

size_t EveryFormat::count_rows(runtime::Source& source, const TextOfRow& text_of_row,
                               size_t first) {
  size_t next = first;
  size_t wrong = 0;
  while (const std::optional<runtime::Event> event = source.poll()) {
    const std::vector<Column>& columns = event->batch.columns;
    for (size_t row = 0; row < event->batch.rows; ++row, ++next) {
      const bool is_right = std::cmp_equal(columns[0].at<int64_t>(row), next) &&
                            columns[1].bytes_at(row) == text_of_row(next);
      wrong += is_right ? 0 : 1;
    }
  }
  EXPECT_EQ(wrong, 0);
  return next - first;
}

std::string awkward_text(size_t row) {
  return std::string(row % 50, 'x') + (row % 3 == 0 ? "\"é\",\r\n\t" : ".");
}

}  // namespace tenon::test
