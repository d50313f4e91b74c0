#include "connectors/formats/text/chunk.h"

namespace tenon::io {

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
