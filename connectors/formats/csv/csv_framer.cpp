#include "connectors/formats/csv/csv_framer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connectors/formats/csv/csv_framer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenon::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Bit `i` says whether byte `i` of the 64 at `block` is `c`.
HWY_INLINE uint64_t bits_of(const char* block, char c) {
  const hn::CappedTag<uint8_t, 64> tag;
  const auto* bytes = reinterpret_cast<const uint8_t*>(block);
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    bits |= hn::BitsFromMask(tag, hn::Eq(hn::LoadU(tag, bytes + at), hn::Set(tag, c))) << at;
  }
  return bits;
}

/// Bit `i` is the parity of bits 0 to `i`.
HWY_INLINE uint64_t prefix_parity(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, UINT64_MAX)));
#else
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
#endif
}

HWY_NOINLINE bool only_spaces_before(const char* text, size_t at, char delimiter) {
  while (at > 0 && text[at - 1] == ' ') {
    --at;
  }
  return at == 0 || text[at - 1] == delimiter || is_line_end(text[at - 1]);
}

/// The bytes inside quotes, with each opening quote but not the closing one.
HWY_INLINE uint64_t quoted_bytes(const char* text, uint64_t quotes, uint64_t separators,
                                 char delimiter, CsvScanState& state) {
  if ((quotes | state.inside | state.after_closing) == 0) {
    return 0;
  }
  uint64_t may_open = (separators << 1) | state.after_separator;
  while (true) {
    const uint64_t inside = prefix_parity(quotes) ^ state.inside;
    const uint64_t closing = quotes & ~inside;
    const uint64_t after_closing = (closing << 1) | state.after_closing;
    const uint64_t stray = quotes & inside & ~may_open & ~after_closing;
    if (HWY_LIKELY(stray == 0)) {
      state.odd_quotes |= (after_closing & ~separators) != 0;
      state.after_closing = closing >> 63;
      state.inside = -(inside >> 63);
      return inside;
    }
    // Parity is right up to the first stray quote. Settle that one, and look again.
    state.odd_quotes = true;
    const size_t bit = hwy::Num0BitsBelowLS1Bit_Nonzero64(stray);
    if (only_spaces_before(text, state.offset + bit, delimiter)) {
      may_open |= uint64_t{1} << bit;
    } else {
      quotes ^= uint64_t{1} << bit;
    }
  }
}

/// Writes the places of `bits`, and up to fifteen entries of rubbish after them.
HWY_INLINE void write_places(uint64_t bits, uint32_t base, uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<uint8_t> bytes;
  const hn::Full512<uint32_t> words;
  if (hwy::PopCount(bits) <= hn::Lanes(words)) {
    const auto mask = hn::LoadMaskBits(bytes, reinterpret_cast<const uint8_t*>(&bits));
    const auto places = hn::Compress(hn::Iota(bytes, 0), mask);
    const auto wide = hn::PromoteTo(words, hn::LowerHalf(hn::LowerHalf(places)));
    hn::StoreU(hn::Add(wide, hn::Set(words, base)), words, out);
    return;
  }
#endif
  while (bits != 0) {
    HWY_UNROLL(8)
    for (int i = 0; i < 8; ++i) {
      // With a bit that is always set, the compiler adds no branch for none.
      *out++ = base + std::countr_zero(bits | (uint64_t{1} << 63));
      bits &= bits - 1;
    }
  }
}

/// Scans `blocks` of 64 bytes at `bytes`, which are (or are a copy of) those at `progress.offset`
/// in `text`. Of the last block, only the bytes in `last_mask` count.
void scan_blocks(const char* text, const char* bytes, size_t blocks, uint64_t last_mask,
                 char delimiter, char quote, CsvScanState& progress, uint32_t* index) {
  CsvScanState state = progress;
  const uint64_t quote_mask = quote == 0 ? 0 : last_mask;
  for (; blocks > 0; --blocks, bytes += 64, state.offset += 64) {
    const uint64_t line_ends = bits_of(bytes, '\n') | bits_of(bytes, '\r');
    // What lies past the text counts as a separator for the quotes' sake, but is not indexed.
    const uint64_t separators = line_ends | bits_of(bytes, delimiter) | ~last_mask;
    const uint64_t quotes = bits_of(bytes, quote) & quote_mask;
    const uint64_t outside = ~quoted_bytes(text, quotes, separators, delimiter, state) & last_mask;
    state.after_separator = separators >> 63;

    const uint64_t places = separators & outside;
    write_places(places, state.offset, index + state.count);
    const uint64_t ends = line_ends & outside;
    const size_t whole = hwy::PopCount(places << hwy::Num0BitsAboveMS1Bit_Nonzero64(ends | 1));
    state.whole_count = ends != 0 ? state.count + whole : state.whole_count;
    state.count += hwy::PopCount(places);
    state.line_end_count += hwy::PopCount(ends);
  }
  progress = state;
}

}  // namespace tenon::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::io {

HWY_EXPORT(scan_blocks);

void check_field_count(size_t fields, std::string_view path) {
  if (fields > 256 * limits::kColumns) {
    throw Error(ErrorKind::Limit, fmt::format("{}: a record has more than {} columns",
                                              printable(path), limits::kColumns));
  }
}

size_t CsvFramer::scan(std::string_view text, bool ended) {
  constexpr size_t kBlock = 64;
  constexpr size_t kStepBlocks = 256;
  const auto scan_more = [&](const char* bytes, size_t blocks, uint64_t mask, CsvScanState& state) {
    const size_t needed = (state.count + ((blocks + 1) * kBlock)) * sizeof(uint32_t);
    index_.reserve(std::max(needed, usual_bytes_),
                   state.offset == 0 ? 0 : state.count * sizeof(uint32_t));
    index_.data<uint32_t>()[0] = UINT32_MAX;
    HWY_DYNAMIC_DISPATCH(scan_blocks)
    (text.data(), bytes, blocks, mask, delimiter_, quote_, state, index_.data<uint32_t>());
  };
  while (text.size() - state_.offset >= kBlock) {
    const size_t blocks = std::min(kStepBlocks, (text.size() - state_.offset) / kBlock);
    scan_more(&text[state_.offset], blocks, UINT64_MAX, state_);
    check_field_count(state_.count - state_.whole_count, path_);
  }
  std::array<char, kBlock> rest{};
  const size_t rest_size = text.copy(rest.data(), kBlock, state_.offset);
  last_ = state_;
  scan_more(rest.data(), 1, (uint64_t{1} << rest_size) - 1, last_);

  auto* const index = index_.data<uint32_t>();
  const size_t whole = index[last_.whole_count - 1] + 1U;
  if (!ended || whole == text.size()) {
    return whole;
  }
  index[last_.count] = text.size();
  last_.whole_count = last_.count + 1;
  ++last_.line_end_count;
  last_.odd_quotes |= last_.inside != 0;
  return text.size();
}

void CsvFramer::hand_over(Chunk& chunk) {
  chunk.index_size = last_.whole_count;
  chunk.line_end_count = last_.line_end_count;
  chunk.odd_quotes = last_.odd_quotes;
  chunk.index_bytes = std::exchange(index_, {});
  usual_bytes_ = last_.whole_count * sizeof(uint32_t);
  state_ = last_ = {};
}

}  // namespace tenon::io
#endif
