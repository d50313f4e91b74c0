#include "runtime/state/entries.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "runtime/checkpoint/container.h"

namespace tenon::runtime {
namespace {

enum EntryFlag : uint8_t {
  kIsHead = 1,
  kHasMore = 2,
  kIsMarked = 4,
  kHasNumber = 8,
  kHasTouch = 16
};

/// A field begins with a byte: 0 for NULL, or else one more than the size of a string. The greatest
/// says that the size follows.
constexpr uint8_t kLongText = 255;

template <typename T>
void append_plain(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append_text(std::string_view text, std::string& out) {
  const size_t first = std::min<size_t>(text.size() + 1, kLongText);
  out += static_cast<char>(first);
  if (first == kLongText) {
    append_plain<uint32_t>(text.size(), out);
  }
  out += text;
}

template <typename Number>
void keep_one_zero_and_nan(char* bytes) {
  const auto number = load<Number>(bytes);
  store<Number>(bytes, std::isnan(number) ? std::numeric_limits<Number>::quiet_NaN() : number + 0);
}

/// From the highest byte, so that a history in the order of its keys needs no merging.
void append_fixed_key(const Type& type, const char* field, std::string& key) {
  const size_t width = size_of(type.storage());
  std::array<char, sizeof(Int128)> bytes{};
  std::memcpy(bytes.data(), field, width);
  if (type.id == TypeId::Interval) {
    store(bytes.data(), load<Interval>(field).rank());
  } else if (type.is_floating() && width == sizeof(float)) {
    keep_one_zero_and_nan<float>(bytes.data());
  } else if (type.is_floating()) {
    keep_one_zero_and_nan<double>(bytes.data());
  }
  std::reverse(bytes.begin(), bytes.begin() + width);
  key += '\1';
  key.append(bytes.data(), width);
}

std::string space_key(uint32_t space) {
  std::string key;
  append_plain(std::byteswap(space), key);
  return key;
}

}  // namespace

std::string shelf_key(uint32_t space, Shelf shelf) {
  return space_key(space) + std::to_underlying(shelf);
}

std::string end_of_keys(std::string prefix) {
  prefix.erase(prefix.find_last_not_of('\xFF') + 1);
  prefix.back() = static_cast<char>(static_cast<uint8_t>(prefix.back()) + 1);
  return prefix;
}

void append_number(uint64_t number, std::string& key) {
  append_plain(std::byteswap(number), key);
}

void append_time(int64_t time, std::string& key) {
  append_number(time ^ INT64_MIN, key);
}

int64_t time_at(const char* key) {
  return std::byteswap(load<int64_t>(key)) ^ INT64_MIN;
}

void append_key(const RowLayout& layout, std::span<const size_t> fields, const char* row,
                std::string& key) {
  for (const size_t index : fields) {
    const RowField& field = layout.fields[index];
    if (!layout.is_valid(row, field)) {
      key += '\0';
    } else if (field.type.is_bytes()) {
      append_text(string_in(row + field.offset), key);
    } else {
      append_fixed_key(field.type, row + field.offset, key);
    }
  }
}

void append_entry(const RowLayout& layout, const char* row, const RowFacts& facts,
                  std::string& value) {
  value +=
      static_cast<char>((facts.is_head ? kIsHead : 0) | (facts.has_more ? kHasMore : 0) |
                        (facts.is_marked ? kIsMarked : 0) | (facts.number != 0 ? kHasNumber : 0) |
                        (facts.touched ? kHasTouch : 0));
  if (facts.number != 0) {
    append_plain(facts.number, value);
  }
  if (facts.touched) {
    append_plain(*facts.touched, value);
  }
  for (const RowField& field : layout.fields) {
    if (!layout.is_valid(row, field)) {
      value += '\0';
    } else if (field.type.is_bytes()) {
      append_text(string_in(row + field.offset), value);
    } else {
      value += '\1';
      value.append(row + field.offset, size_of(field.type.storage()));
    }
  }
}

EntryReader::EntryReader(std::string_view value) : rest_(value) {
  const uint8_t flags = take(1)[0];
  facts_ = {(flags & kIsHead) != 0, (flags & kHasMore) != 0, (flags & kIsMarked) != 0};
  if ((flags & kHasNumber) != 0) {
    facts_.number = number<uint64_t>();
  }
  if ((flags & kHasTouch) != 0) {
    facts_.touched = number<int64_t>();
  }
}

std::string_view EntryReader::take(size_t size) {
  if (size > rest_.size()) {
    throw damaged_checkpoint("a stored row ends too soon");
  }
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

std::optional<std::string_view> EntryReader::field(size_t width) {
  const uint8_t first = take(1)[0];
  if (first == 0) {
    return std::nullopt;
  }
  if (width > 0) {
    return take(width);
  }
  return take(first == kLongText ? number<uint32_t>() : first - 1);
}

void EntryReader::unpack(const RowLayout& layout, char* row) {
  std::memset(row, 0, layout.stride);
  row[layout.flags] = kPassed;
  for (const RowField& place : layout.fields) {
    const bool is_text = place.type.is_bytes();
    const std::optional<std::string_view> bytes =
        field(is_text ? 0 : size_of(place.type.storage()));
    if (!bytes) {
      continue;
    }
    layout.set_valid(row, place);
    if (is_text) {
      pack_bytes(row + place.offset, bytes->data(), bytes->size());
    } else {
      std::ranges::copy(*bytes, row + place.offset);
    }
  }
}

void ArrivalOrder::add(std::string_view value) {
  const RowFacts facts = EntryReader(value).facts();
  if (facts.is_head || facts.number > head_number_) {
    finish();
  }
  if (facts.is_head && facts.has_more) {
    head_ = value;
    head_number_ = facts.number;
  } else {
    take_(value);
  }
}

void ArrivalOrder::finish() {
  if (!head_.empty()) {
    take_(head_);
    head_.clear();
  }
}

void visit_entries(Store& store, uint32_t space,
                   const std::function<void(std::string_view value)>& take) {
  ArrivalOrder order(take);
  const std::string first = shelf_key(space, Shelf::Rows);
  store.scan(first, end_of_keys(first), [&](std::string_view /*key*/, std::string_view value) {
    order.add(value);
    return true;
  });
  order.finish();
}

void erase_space(Store& store, uint32_t space) {
  store.erase(space_key(space), end_of_keys(space_key(space)));
}

}  // namespace tenon::runtime
