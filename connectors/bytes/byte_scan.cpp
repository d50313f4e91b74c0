#include "connectors/bytes/byte_scan.h"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connectors/bytes/byte_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenon::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

size_t ascii_prefix_of(const char* text, size_t size) {
  const hn::ScalableTag<int8_t> tag;
  const auto* bytes = reinterpret_cast<const int8_t*>(text);
  const size_t lanes = hn::Lanes(tag);
  size_t at = 0;
  while (at + lanes <= size && hn::AllFalse(tag, hn::IsNegative(hn::LoadU(tag, bytes + at)))) {
    at += lanes;
  }
  while (at < size && bytes[at] >= 0) {
    ++at;
  }
  return at;
}

size_t line_ends_in(const char* text, size_t size) {
  const hn::ScalableTag<uint8_t> tag;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text);
  const size_t lanes = hn::Lanes(tag);
  const auto feed = hn::Set(tag, '\n');
  const auto carriage = hn::Set(tag, '\r');
  size_t count = size > 0 && is_line_end(text[0]) ? 1 : 0;
  size_t at = 1;
  for (; at + lanes <= size; at += lanes) {
    const auto here = hn::LoadU(tag, bytes + at);
    const auto after_carriage = hn::Eq(hn::LoadU(tag, bytes + at - 1), carriage);
    const auto lone_feed = hn::AndNot(after_carriage, hn::Eq(here, feed));
    count += hn::CountTrue(tag, hn::Or(lone_feed, hn::Eq(here, carriage)));
  }
  for (; at < size; ++at) {
    count += text[at] == '\r' || (text[at] == '\n' && text[at - 1] != '\r') ? 1 : 0;
  }
  return count;
}

}  // namespace tenon::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::io {

HWY_EXPORT(ascii_prefix_of);
HWY_EXPORT(line_ends_in);

size_t ascii_prefix(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(ascii_prefix_of)(text.data(), text.size());
}

size_t count_line_ends(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(line_ends_in)(text.data(), text.size());
}

}  // namespace tenon::io
#endif
