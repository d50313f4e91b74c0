#include "connectors/formats/text/field_block.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connectors/formats/text/field_block.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each 64-bit lane holds one field. Its text is loaded as words that end where the field ends, so
// that every digit's weight follows from its place alone.
HWY_BEFORE_NAMESPACE();
namespace tenon::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::FixedTag<uint64_t, HWY_MIN(HWY_LANES(uint64_t), 8)>;
using Words = hn::Vec<Tag>;
using Flags = hn::Mask<Tag>;
template <typename T>
using TagOf = hn::Repartition<T, Tag>;

constexpr size_t kLanes = hn::MaxLanes(Tag{});

HWY_INLINE Words all(uint64_t word) {
  return hn::Set(Tag{}, word);
}

template <typename T>
HWY_INLINE hn::Vec<TagOf<T>> as(Words words) {
  return hn::BitCast(TagOf<T>{}, words);
}

template <typename V>
HWY_INLINE Words as_words(V vector) {
  return hn::BitCast(Tag{}, vector);
}

/// The fields of a block, side by side.
struct Loaded {
  using Lane = std::array<uint64_t, kBlockRows + kLanes>;

  Lane sizes;
  /// The first eight bytes.
  Lane heads;
  /// The last eight bytes, the eight before those, and the eight before those.
  std::array<Lane, 3> words;
  size_t word_count = 1;

  Loaded(const FieldBlock& block, size_t most_words) {
    const FieldBlock local = block;
    const size_t size = local.rows.size();
    size_t longest = 0;
    for (size_t row = 0; row < size; ++row) {
      const std::string_view field = local[row];
      sizes[row] = field.size();
      heads[row] = plain::load_word(field.begin());
      words[0][row] = plain::load_word(field.end() - 8);
      longest = std::max(longest, field.size());
    }
    word_count = std::clamp<size_t>((longest + 7) / 8, 1, most_words);
    for (size_t row = 0; word_count > 1 && row < size; ++row) {
      const char* const end = local[row].end();
      words[1][row] = plain::load_word(end - 16);
      words[2][row] = plain::load_word(end - 24);
    }
    for (Lane* lane : {&sizes, &heads, &words[0], &words[1], &words[2]}) {
      hn::StoreU(all(0), Tag{}, lane->data() + size);
    }
  }
};

/// A vector of fields without their minus signs.
struct Unsigned {
  Flags negative;
  Words size;
  Words head;

  HWY_INLINE Unsigned(const Loaded& loaded, size_t row) {
    const Words first = hn::LoadU(Tag{}, &loaded.heads[row]);
    negative = hn::Eq(hn::And(first, all(0xff)), all('-'));
    size = hn::Add(hn::LoadU(Tag{}, &loaded.sizes[row]), hn::VecFromMask(Tag{}, negative));
    head = hn::IfThenElse(negative, hn::ShiftRight<8>(first), first);
  }

  HWY_INLINE Flags is_empty_or_longer_than(size_t most) const {
    return hn::Gt(hn::Sub(size, all(1)), all(most - 1));
  }

  HWY_INLINE Flags has_byte(int place, char c) const {
    return hn::Eq(hn::And(hn::ShiftRightSame(head, 8 * place), all(0xff)), all(c));
  }

  HWY_INLINE Flags begins_with_zero() const {
    return hn::And(has_byte(0, '0'), hn::Ne(size, all(1)));
  }

  /// Word `index` from the end as digits' values, with zeros for what lies before the field.
  HWY_INLINE Words digits(const Loaded& loaded, size_t row, size_t index) const {
    Words sizes = hn::Or(size, hn::ShiftLeft<8>(size));
    sizes = hn::Or(sizes, hn::ShiftLeft<16>(sizes));
    sizes = hn::Or(sizes, hn::ShiftLeft<32>(sizes));
    const Words from_end = all(0x0001020304050607 + (plain::kEachByte * 8 * index));
    const Words text = hn::LoadU(Tag{}, &loaded.words[index][row]);
    return as_words(hn::IfThenElseZero(hn::Gt(as<int8_t>(sizes), as<int8_t>(from_end)),
                                       as<int8_t>(hn::Xor(text, all(plain::kEachByte * '0')))));
  }
};

/// Nonzero where some byte is above 9.
HWY_INLINE Words excess(Words digits) {
  return as_words(hn::SaturatedSub(as<uint8_t>(digits), as<uint8_t>(all(plain::kEachByte * 9))));
}

HWY_INLINE Words value_of(Words digits) {
  const auto pairs = hn::SatWidenMulPairwiseAdd(TagOf<int16_t>{}, as<uint8_t>(digits),
                                                as<int8_t>(all(0x010a010a010a010a)));
  const Words fours = as_words(
      hn::WidenMulPairwiseAdd(TagOf<int32_t>{}, pairs, as<int16_t>(all(0x0001006400010064))));
  return hn::Add(hn::MulEven(as<uint32_t>(fours), as<uint32_t>(all(10'000))),
                 hn::ShiftRight<32>(fours));
}

HWY_INLINE Words followed_by(Words value, Words digits) {
  return hn::Add(hn::Mul(value, all(100'000'000)), value_of(digits));
}

HWY_INLINE void note(Flags unread, size_t row, RowBits& left) {
  left[row / 64] |= hn::BitsFromMask(Tag{}, unread) << (row % 64);
}

template <size_t kWords>
HWY_INLINE RowBits integers_of(const Loaded& loaded, size_t size, int64_t* values) {
  RowBits left{};
  for (size_t row = 0; row < size; row += kLanes) {
    const Unsigned field(loaded, row);
    Words value = all(0);
    Words bad = all(0);
    HWY_UNROLL(3)
    for (size_t step = 1; step <= kWords; ++step) {
      const Words digits = field.digits(loaded, row, kWords - step);
      bad = hn::Or(bad, excess(digits));
      value = step == 1 ? value_of(digits) : followed_by(value, digits);
    }
    bad = hn::Or(bad, hn::ShiftRight<63>(value));
    const Flags misshapen = hn::Or(field.is_empty_or_longer_than(std::min<size_t>(8 * kWords, 19)),
                                   field.begins_with_zero());
    note(hn::Or(misshapen, hn::Ne(bad, all(0))), row, left);
    value = hn::IfThenElse(field.negative, hn::Sub(all(0), value), value);
    hn::StoreU(as<int64_t>(value), TagOf<int64_t>{}, values + row);
  }
  return left;
}

template <size_t kWords>
HWY_INLINE RowBits doubles_of(const Loaded& loaded, size_t size, char mark, double* values) {
  const Words marks = all(plain::kEachByte * (mark ^ '0'));
  RowBits left{};
  for (size_t row = 0; row < size; row += kLanes) {
    const Unsigned field(loaded, row);
    Words value = all(0);
    // A 1 in the mark's place, read as a number, is ten to the count of decimals.
    Words divisor = all(0);
    Words bad = all(0);
    Words after_mark = all(0);
    Words digits = field.digits(loaded, row, 0);
    HWY_UNROLL(2)
    for (size_t index = 0; index < kWords; ++index) {
      const Words earlier = index + 1 < kWords ? field.digits(loaded, row, index + 1) : all(0);
      const Words found = as_words(
          hn::VecFromMask(TagOf<uint8_t>{}, hn::Eq(as<uint8_t>(digits), as<uint8_t>(marks))));
      const Words one = hn::AndNot(after_mark, hn::And(found, hn::Sub(all(0), found)));
      const Words has_mark = hn::VecFromMask(Tag{}, hn::Ne(one, all(0)));
      // The digits before the mark move up by one byte, and so close its gap.
      const Words moves =
          hn::Or(after_mark, hn::And(has_mark, hn::Sub(hn::ShiftLeft<8>(one), all(1))));
      const Words moved = hn::Or(hn::ShiftLeft<8>(digits), hn::ShiftRight<56>(earlier));
      const Words closed = hn::BitwiseIfThenElse(moves, moved, digits);
      const auto weight = as<uint32_t>(all(index == 0 ? 1 : 100'000'000));
      bad = hn::Or(bad, excess(closed));
      value = hn::Add(value, hn::MulEven(as<uint32_t>(value_of(closed)), weight));
      divisor = hn::Add(divisor, hn::MulEven(as<uint32_t>(value_of(one)), weight));
      after_mark = hn::Or(after_mark, has_mark);
      digits = earlier;
    }
    const Flags bare_mark = hn::Or(field.has_byte(0, mark), hn::Eq(divisor, all(1)));
    const Flags padded = hn::AndNot(field.has_byte(1, mark), field.begins_with_zero());
    const Flags misshapen =
        hn::Or(field.is_empty_or_longer_than(8 * kWords), hn::Or(bare_mark, padded));
    note(hn::Or(misshapen, hn::Ne(bad, all(0))), row, left);

    // With a mark there are at most 15 digits: both operands are exact, and one rounding is right.
    const TagOf<double> reals;
    divisor = hn::IfThenElse(hn::Eq(divisor, all(0)), all(1), divisor);
    const auto quotient = hn::Div(hn::ConvertTo(reals, as<int64_t>(value)),
                                  hn::ConvertTo(reals, as<int64_t>(divisor)));
    const Words sign = hn::IfThenElseZero(field.negative, all(uint64_t{1} << 63));
    hn::StoreU(as<double>(hn::Or(as_words(quotient), sign)), reals, values + row);
  }
  return left;
}

RowBits integer_block(const FieldBlock& block, int64_t* values) {
  const Loaded loaded(block, 3);
  const size_t size = block.rows.size();
  if (loaded.word_count == 1) {
    return integers_of<1>(loaded, size, values);
  }
  return loaded.word_count == 2 ? integers_of<2>(loaded, size, values)
                                : integers_of<3>(loaded, size, values);
}

RowBits double_block(const FieldBlock& block, char mark, double* values) {
  const Loaded loaded(block, 2);
  const size_t size = block.rows.size();
  return loaded.word_count == 1 ? doubles_of<1>(loaded, size, mark, values)
                                : doubles_of<2>(loaded, size, mark, values);
}

void copy_texts(std::span<const std::string_view> values, ColumnBuilder::BytesRun run) {
  const hn::CappedTag<uint8_t, Buffer::kSlack> tag;
  int32_t offset = *run.offsets;
  for (const std::string_view value : values) {
    const auto* from = reinterpret_cast<const uint8_t*>(value.data());
    auto* to = reinterpret_cast<uint8_t*>(run.values + offset);
    // Most values are short, and moving more than they have is cheaper than asking.
    for (size_t at = 0; at < Buffer::kSlack; at += hn::Lanes(tag)) {
      hn::StoreU(hn::LoadU(tag, from + at), tag, to + at);
    }
    if (value.size() > Buffer::kSlack) {
      std::memcpy(to, from, value.size());
    }
    offset += static_cast<int32_t>(value.size());
    *++run.offsets = offset;
  }
}

}  // namespace tenon::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::io {

HWY_EXPORT(integer_block);
HWY_EXPORT(double_block);
HWY_EXPORT(copy_texts);

RowBits read_integers(const FieldBlock& block, int64_t* values) {
  return HWY_DYNAMIC_DISPATCH(integer_block)(block, values);
}

RowBits read_doubles(const FieldBlock& block, char mark, double* values) {
  return HWY_DYNAMIC_DISPATCH(double_block)(block, mark, values);
}

void append_texts(std::span<const std::string_view> values, size_t bytes, ColumnBuilder& out) {
  HWY_DYNAMIC_DISPATCH(copy_texts)(values, out.extend_bytes(values.size(), bytes));
}

}  // namespace tenon::io
#endif
