// A key is, for each column, a byte that places NULL, and then the value with its highest byte
// first.

#include <bit>
#include <cmath>

#include "common/counted.h"
#include "runtime/summary/columns.h"

namespace tenon::runtime {
namespace {

/// In text, the bytes 0 and 1 are written as 1 1 and 1 2, so that a 0 can end it.
bool needs_escape(char byte) {
  return static_cast<uint8_t>(byte) < 2;
}

template <typename Unsigned>
constexpr Unsigned kHighestBit = Unsigned{1} << ((8 * sizeof(Unsigned)) - 1);

/// With one zero, and one NaN above all else.
template <typename Unsigned, typename Float>
Unsigned ordered_bits(Float number) {
  if (std::isnan(number)) {
    return ~Unsigned{0};
  }
  const auto bits = std::bit_cast<Unsigned>(number + Float{0});
  return (bits & kHighestBit<Unsigned>) != 0 ? ~bits : bits | kHighestBit<Unsigned>;
}

class KeyWriter {
 public:
  KeyWriter(const Column& column, Direction direction, std::span<char*> cursors)
      : column_(column),
        cursors_(cursors),
        null_mark_(direction.nulls_first ? 0 : 2),
        is_descending_(direction.descending) {}

  void write(const Type& type) {
    const bool is_signed = !type.is_unsigned() && type.id != TypeId::Uuid;
    switch (type.storage()) {
      case Storage::Bool:
      case Storage::Int8:
        return write_integers<uint8_t>(is_signed);
      case Storage::Int16:
        return write_integers<uint16_t>(is_signed);
      case Storage::Int32:
        return write_integers<uint32_t>(is_signed);
      case Storage::Int64:
        return write_integers<uint64_t>(is_signed);
      case Storage::Int128:
        return type.id == TypeId::Interval ? write_intervals() : write_integers<UInt128>(is_signed);
      case Storage::Float32:
        return write_numbers(
            [&](size_t row) { return ordered_bits<uint32_t>(column_.at<float>(row)); });
      case Storage::Float64:
        return write_numbers(
            [&](size_t row) { return ordered_bits<uint64_t>(column_.at<double>(row)); });
      default:
        return write_texts();
    }
  }

 private:
  template <typename Read>
  void write_numbers(const Read& read) {
    using Unsigned = decltype(read(0));
    const Unsigned flip = is_descending_ ? ~Unsigned{0} : 0;
    for (size_t row = 0; row < cursors_.size(); ++row) {
      const bool is_null = column_.is_null(row);
      char* const cursor = std::exchange(cursors_[row], cursors_[row] + 1 + sizeof(Unsigned));
      *cursor = is_null ? null_mark_ : char{1};
      store(cursor + 1, std::byteswap(static_cast<Unsigned>(is_null ? 0 : read(row) ^ flip)));
    }
  }

  template <typename Unsigned>
  void write_integers(bool is_signed) {
    write_numbers([&, sign = is_signed ? kHighestBit<Unsigned> : Unsigned{0}](
                      size_t row) -> Unsigned { return column_.at<Unsigned>(row) ^ sign; });
  }

  void write_intervals() {
    write_numbers([&](size_t row) {
      return static_cast<UInt128>(column_.at<Interval>(row).rank()) ^ kHighestBit<UInt128>;
    });
  }

  void write_texts() {
    const char flip = is_descending_ ? ~0 : 0;
    for (size_t row = 0; row < cursors_.size(); ++row) {
      char* cursor = cursors_[row];
      *cursor++ = column_.is_null(row) ? null_mark_ : char{1};
      for (const char byte : column_.is_null(row) ? std::string_view() : column_.bytes_at(row)) {
        if (needs_escape(byte)) [[unlikely]] {
          *cursor++ = static_cast<char>(1 ^ flip);
        }
        *cursor++ = static_cast<char>((byte + (needs_escape(byte) ? 1 : 0)) ^ flip);
      }
      *cursor++ = flip;
      cursors_[row] = cursor;
    }
  }

  const Column& column_;
  std::span<char*> cursors_;
  char null_mark_;
  bool is_descending_;
};

void add_text_sizes(const Column& column, std::span<size_t> sizes) {
  const std::string_view all(column.values + column.offsets[0],
                             column.offsets[sizes.size()] - column.offsets[0]);
  const bool has_escapes = std::ranges::count_if(all, needs_escape) > 0;
  for (size_t row = 0; row < sizes.size(); ++row) {
    const std::string_view text = column.is_null(row) ? std::string_view() : column.bytes_at(row);
    sizes[row] += 1 + text.size() + (has_escapes ? std::ranges::count_if(text, needs_escape) : 0);
  }
}

}  // namespace

Column sort_keys(const Batch& batch, const Schema& columns, std::span<const SortColumn> order) {
  size_t fixed = 0;
  Counted<size_t> sizes(batch.rows, Account::current());
  for (const SortColumn& key : order) {
    const Column& column = batch.columns[key.column];
    fixed += 1 + size_of(column.storage);
    if (column.storage == Storage::Bytes) {
      add_text_sizes(column, sizes);
    }
  }
  ColumnBuilder keys(Storage::Bytes);
  const auto [values, offsets] =
      keys.extend_bytes(batch.rows, std::ranges::fold_left(sizes, fixed * batch.rows, std::plus()));
  Counted<char*> cursors(batch.rows, Account::current());
  for (size_t row = 0; row < batch.rows; ++row) {
    cursors[row] = values + offsets[row];
    offsets[row + 1] = static_cast<int32_t>(offsets[row] + fixed + sizes[row]);
  }
  for (const auto& [column, direction] : order) {
    KeyWriter(batch.columns[column], direction, cursors).write(columns[column].type);
  }
  return keys.finish();
}

}  // namespace tenon::runtime
