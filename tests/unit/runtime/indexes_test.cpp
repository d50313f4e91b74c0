#include <map>
#include <memory>
#include <random>

#include <gtest/gtest.h>

#include "runtime/table/key_index.h"
#include "runtime/table/range_index.h"

namespace tenon::runtime {
namespace {

/// A BIGINT and a flag byte.
constexpr size_t kStride = 16;

/// Gives every `kAlike` keys one hash, so that buckets overflow and tags collide.
template <uint64_t kAlike>
constexpr KeyKernels kCollidingKeys{
    [](const char* rows, const uint32_t* ids, uint32_t count, uint64_t* hashes) {
      for (uint32_t index = 0; index < count; ++index) {
        hashes[index] = load<uint64_t>(rows + (ids[index] * kStride)) / kAlike * 0x9E3779B97F4A7C15;
      }
    },
    [](const char* left, const char* right) {
      return load<uint64_t>(left) == load<uint64_t>(right);
    }};

struct KeyRow {
  uint64_t key = 0;
  uint64_t flags = 0;

  const char* bytes() const { return reinterpret_cast<const char*>(this); }
};

TEST(KeyIndex, AgreesWithAMapThroughInsertsAndErasures) {
  RowStore rows(RowLayout({TypeId::BigInt}, {}));
  KeyIndex index(rows, kCollidingKeys<20>);
  std::map<uint64_t, uint32_t> expected;
  std::mt19937 random(1);
  for (int step = 0; step < 30'000; ++step) {
    const KeyRow row{random() % 700};
    uint32_t* slot = index.find(row.bytes());
    ASSERT_EQ(slot == nullptr ? 0 : index.row_in(slot), expected[row.key]);
    if (slot != nullptr) {
      index.erase(slot);
      rows.remove(std::exchange(expected[row.key], 0));
    } else {
      index.reserve(1);
      expected[row.key] = rows.add(row.bytes());
      index.insert(index.hash_of(row.bytes()), expected[row.key]);
    }
  }
  EXPECT_LE(rows.end(), 701U);
  EXPECT_LT(index.bytes(), 16'384U);
}

TEST(KeyIndex, ThreadsThatFillItAgreeOnOneRowForEachKey) {
  constexpr uint32_t kRows = 80'000;
  constexpr uint32_t kKeys = 20'000;
  RowStore rows(RowLayout({TypeId::BigInt}, {}));
  for (uint32_t row = 0; row < kRows; ++row) {
    rows.add(KeyRow{row % kKeys}.bytes());
  }
  KeyIndex index(rows, kCollidingKeys<3>);
  std::vector<uint32_t> others(rows.end());
  EXPECT_EQ(
      index.insert_all({4, 1000}, 1000, [&](uint32_t row, uint32_t other) { others[row] = other; }),
      kKeys);
  for (uint32_t row = 1; row < rows.end(); ++row) {
    ASSERT_EQ(index.row_in(index.find(rows.at(row))), others[row] == 0 ? row : others[row]);
  }
}

TEST(KeyIndex, AFrameOfProbesFindsACandidateForEachKeyThatIsThere) {
  RowStore rows(RowLayout({TypeId::BigInt}, {}));
  KeyIndex index(rows, kCollidingKeys<20>);
  std::vector<uint64_t> hashes;
  for (uint64_t key = 0; key < 1021; ++key) {
    hashes.push_back(index.hash_of(KeyRow{key * 3}.bytes()));
    if (key % 40 < 20) {
      index.reserve(1);
      index.insert(hashes.back(), rows.add(KeyRow{key * 3}.bytes()));
    }
  }
  TableView view{.rows = rows.at(0), .stride = kStride};
  index.show(view);
  for (const uint32_t reach : {0, 16, 65}) {
    std::vector<uint32_t> heads(hashes.size());
    find_candidates(&view, hashes.data(), reach, hashes.size(), heads.data());
    for (size_t key = 0; key < hashes.size(); ++key) {
      ASSERT_EQ(heads[key] != 0, next_candidate(&view, hashes[key], 0) != 0) << key;
      ASSERT_TRUE(heads[key] == 0 || index.hash_of(rows.at(heads[key])) == hashes[key]) << key;
    }
  }
}

TEST(RangeIndex, FindsEveryOverlappingRangeInRowOrder) {
  std::mt19937 random(2);
  std::vector<RangeIndex::Entry> entries;
  for (uint32_t row = 1; row <= 999; ++row) {
    const auto low = static_cast<int64_t>(random() % 1000) - 500;
    entries.push_back(
        {row % 100 == 0 ? INT64_MIN : low, low + static_cast<int64_t>(random() % 40) - 5, row});
  }
  std::vector<RangeIndex::Entry> to_sort = entries;
  const RangeIndex index(to_sort, {0, 999}, true, 0, 0);
  ASSERT_FALSE(index.is_disjoint());

  const auto scratch = std::make_unique<ProbeScratch>();
  for (uint32_t tuple = 0; tuple < kFrame; ++tuple) {
    scratch->heads[tuple] = 1;
    scratch->points[0][tuple] = int64_t{tuple} - 512;
  }
  index.locate(KeyRow{}.bytes(), *scratch, kFrame);
  for (uint32_t tuple = 0; tuple < kFrame; ++tuple) {
    const int64_t point = scratch->points[0][tuple];
    Counted<uint32_t> expected;
    for (const RangeIndex::Entry& entry : entries) {
      if (entry.low <= point && point <= entry.high) {
        expected.push_back(entry.row);
      }
    }
    Counted<uint32_t> found;
    index.collect(scratch->heads[tuple], point, found);
    ASSERT_EQ(found, expected) << point;
  }
}

TEST(Bytes, EveryByteOfEveryLengthCounts) {
  for (size_t size = 1; size < 70; ++size) {
    const std::vector<char> text(size, 'a');
    EXPECT_TRUE(same_bytes(text.data(), size, std::vector<char>(text).data(), size));
    for (size_t place = 0; place < size; ++place) {
      std::vector<char> other = text;
      other[place] = 'b';
      ASSERT_FALSE(same_bytes(text.data(), size, other.data(), size));
      ASSERT_NE(hash_bytes(text.data(), size), hash_bytes(other.data(), size));
    }
  }
}

}  // namespace
}  // namespace tenon::runtime
