#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/abi/row_layout.h"
#include "runtime/events/store.h"

/// The entries of a side in a store. docs/checkpoints.md has the format.
namespace tenon::runtime {

/// What follows the number of the space in an entry's key.
enum class Shelf : char {
  /// The join key for a head. For the key's other rows, that and their number.
  Rows = 'R',
  /// A primary key, whose value is the join key of its row.
  Owners = 'P',
  /// A time, and then the join key and the number of a row that is due then.
  Times = 'T',
};

/// What an entry says of its row beside the fields.
struct RowFacts {
  bool is_head = false;
  /// The head's key may have other rows.
  bool has_more = false;
  bool is_marked = false;
  /// Its place in the order of arrival; 0 where a key has one row.
  uint64_t number = 0;
  std::optional<int64_t> touched;
};

std::string shelf_key(uint32_t space, Shelf shelf);
/// The least key past all that begin with `prefix`, which begins with a space.
std::string end_of_keys(std::string prefix);

/// These sort as the numbers do.
void append_number(uint64_t number, std::string& key);
void append_time(int64_t time, std::string& key);
int64_t time_at(const char* key);

/// Equal keys give equal bytes, and no key's bytes begin those of another.
void append_key(const RowLayout& layout, std::span<const size_t> fields, const char* row,
                std::string& key);

void append_entry(const RowLayout& layout, const char* row, const RowFacts& facts,
                  std::string& value);

/// Reads the value of an entry, and throws error[checkpoint] where it ends too soon.
class EntryReader {
 public:
  explicit EntryReader(std::string_view value);

  const RowFacts& facts() const { return facts_; }
  /// The bytes of the next field, or nothing for NULL. A string has the width 0.
  std::optional<std::string_view> field(size_t width);
  /// Writes all the fields as `pack` would have. Long strings stay in the value.
  void unpack(const RowLayout& layout, char* row);

 private:
  std::string_view take(size_t size);
  template <typename T>
  T number() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view rest_;
  RowFacts facts_;
};

/// Puts entries that come in the store's order into the order of their arrival: a head comes first
/// in the store, wherever it stands among the rows of its key.
class ArrivalOrder {
 public:
  explicit ArrivalOrder(std::function<void(std::string_view value)> take)
      : take_(std::move(take)) {}

  void add(std::string_view value);
  /// After the last entry.
  void finish();

 private:
  std::function<void(std::string_view)> take_;
  std::string head_;
  uint64_t head_number_ = 0;
};

/// Calls `take` with every row of a space, those of a key together and in the order of arrival.
void visit_entries(Store& store, uint32_t space,
                   const std::function<void(std::string_view value)>& take);
void erase_space(Store& store, uint32_t space);

}  // namespace tenon::runtime
