#include "runtime/abi/range_filter.h"

#include <algorithm>
#include <array>

#include <emmintrin.h>

#include "common/prefetch.h"
#include "common/processor.h"
#include "runtime/abi/row_layout.h"
#include "runtime/exec/selection.h"

namespace tenon::runtime {

template <typename T>
uint32_t list_in_range(const ColumnView* column, const uint32_t* ids, uint32_t count, int64_t least,
                       int64_t most, uint32_t* tuples) {
  constexpr size_t kBlock = sizeof(__m128i);
  ValueArray spare;
  KeyArray keys{};
  line_up(column, sizeof(T), ids, count, &spare, &keys);
  alignas(kBlock) std::array<uint8_t, kFrame + kBlock> passes;
  vectorised([keys, count, low = static_cast<T>(least), high = static_cast<T>(most),
              marks = passes.data()] {
#pragma omp simd
    for (size_t tuple = 0; tuple < count; ++tuple) {
      const T value = load<T>(keys.values + (tuple * sizeof(T)));
      marks[tuple] = keys.valid[tuple] & (value >= low ? 1 : 0) & (value <= high ? 1 : 0);
    }
  });
  std::fill_n(passes.begin() + count, kBlock, 0);

  std::array<uint8_t, kFrame / 8> bits;
  for (size_t tuple = 0; tuple < count; tuple += kBlock) {
    prefetch(keys.values + ((tuple + kFrame) * sizeof(T)));
    const __m128i marks = _mm_load_si128(reinterpret_cast<const __m128i*>(&passes[tuple]));
    const auto word = static_cast<uint16_t>(_mm_movemask_epi8(_mm_slli_epi16(marks, 7)));
    std::memcpy(&bits[tuple / 8], &word, sizeof word);
  }
  return list_bits({bits.data(), (count + 7) / 8}, tuples);
}

template uint32_t list_in_range<int32_t>(const ColumnView*, const uint32_t*, uint32_t, int64_t,
                                         int64_t, uint32_t*);
template uint32_t list_in_range<int64_t>(const ColumnView*, const uint32_t*, uint32_t, int64_t,
                                         int64_t, uint32_t*);

}  // namespace tenon::runtime
