#include "connectors/formats/text/chunk.h"

#include <algorithm>

namespace tenon::io {

RunBounds::RunBounds(const Target& target, size_t columns) {
  constexpr size_t kMostBytes = size_t{8} << 20;
  constexpr size_t kMostRuns = 10;
  constexpr size_t kCellBytes = 8;
  constexpr size_t kMostFaults = 256;
  const size_t cells = Account::current().batch_bytes(kMostBytes, kMostRuns) / kCellBytes;
  rows = std::max<size_t>(cells / std::max<size_t>(columns, 4), 1);
  faults = std::min(kMostFaults, target.most_faults);
}

std::optional<size_t> after_lines(const Sample& sample, size_t lines) {
  const std::string_view text = sample.text;
  size_t offset = 0;
  for (; lines > 0; --lines) {
    const size_t end = text.find_first_of("\r\n", offset);
    if (end == std::string_view::npos) {
      return sample.ended ? std::optional(text.size()) : std::nullopt;
    }
    offset = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return offset;
}

}  // namespace tenon::io
