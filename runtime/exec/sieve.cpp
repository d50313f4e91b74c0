#include "runtime/exec/sieve.h"

#include <array>

#include "runtime/exec/selection.h"
#include "runtime/table/direct_lookup.h"

namespace tenon::runtime {
namespace {

/// A sieve tests every row of the window, so it needs at least one tuple in so many.
constexpr uint32_t kMostRowsForATuple = 4;

/// One bit for each row of the window that has a tuple.
void mark_rows(const Frame& frame, std::span<uint8_t> bits) {
  alignas(16) std::array<uint8_t, kFrame + 8> marks;
  std::fill_n(marks.begin(), bits.size() * 8, 0);
  const uint32_t* const ids = frame.ids[0];
#pragma GCC unroll 8
  for (size_t tuple = 0, count = frame.count; tuple < count; ++tuple) {
    marks[ids[tuple]] = 1;
  }
  // The product gathers the lowest bit of each byte in the highest byte.
  constexpr uint64_t kGatherBits = 0x0102'0408'1020'4080;
  for (size_t byte = 0; byte < bits.size(); ++byte) {
    bits[byte] = load<uint64_t>(reinterpret_cast<char*>(&marks[byte * 8])) * kGatherBits >> 56;
  }
}

}  // namespace

std::optional<uint32_t> sift(std::span<const StepCode::Sifted> probes, const KernelInputs& inputs,
                             const Frame& frame, std::span<ProbeCounters> counters,
                             uint32_t* rows) {
  const uint32_t span = frame.ids[0][frame.count - 1] + 1;
  if (span > kMostRowsForATuple * frame.count) {
    return std::nullopt;
  }
  std::array<uint8_t, kFrame / 8> memory;
  const std::span bits(memory.data(), (span + 7) / 8);
  mark_rows(frame, bits);

  uint32_t left = frame.count;
  for (size_t index = 0; index < probes.size(); ++index) {
    const auto& [side, column, width] = probes[index];
    const KeyArray keys{inputs.columns[column].values, inputs.columns[column].valid};
    const uint32_t dropped = left - sift_keys(*inputs.tables[side], keys, width, span, bits);
    left -= dropped;
    counters[side].add({.probes = dropped, .unmatched = dropped});
    for (const StepCode::Sifted& earlier : probes.first(index)) {
      counters[earlier.side].add({dropped, 0, dropped, std::min(dropped, 1U)});
    }
  }
  return left == frame.count ? std::nullopt : std::optional(list_bits(bits, rows));
}

}  // namespace tenon::runtime
