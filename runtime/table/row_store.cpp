#include "runtime/table/row_store.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "common/error.h"
#include "common/invariant.h"
#include "common/parallel.h"
#include "common/prefetch.h"

namespace tenon::runtime {
namespace {

/// A slot of the index keeps one bit for itself.
constexpr size_t kMostRows = (size_t{1} << 31) - 2;
/// What `string_in` promises can be read.
constexpr size_t kReadable = 16;

bool is_long(std::string_view text) {
  return text.size() > StringSlot::kInlineBytes;
}

void point_to(char* slot, std::string_view text) {
  store(slot + offsetof(StringSlot, pointer), Datum::of_bytes(text).low);
}

/// Rows are too short to be worth a call.
void copy_row(char* target, const char* row, size_t stride) {
  constexpr size_t kPart = 16;
  if (stride < kPart) {
    std::memcpy(target, row, stride);
    return;
  }
  for (size_t done = 0; done + kPart < stride; done += kPart) {
    std::memcpy(target + done, row + done, kPart);
  }
  std::memcpy(target + stride - kPart, row + stride - kPart, kPart);
}

/// With what malloc keeps for itself.
size_t heap_bytes(size_t size) {
  return size + 16;
}

}  // namespace

RowStore::RowStore(const RowLayout& layout, const Account& account)
    : layout_(layout),
      stride_(layout.stride),
      account_(account),
      buffer_(account, 0),
      longest_(layout.strings.size(), StringSlot::kInlineBytes) {
  room(1);
  std::memset(at(0), 0, stride_);
  end_ = 1;
}

RowStore::~RowStore() {
  if (owns_strings_) {
    for (uint32_t row = 1; row < end_; ++row) {
      free_strings(at(row));
    }
  }
}

void RowStore::room(size_t count, size_t filled) {
  if (end_ + count > kMostRows) {
    throw Error(ErrorKind::Limit, "a build side may hold at most 2,147,483,645 rows");
  }
  buffer_.reserve((end_ + count) * stride_, (end_ + filled) * stride_);
  base_ = buffer_.data();
}

void RowStore::expect(size_t count) {
  constexpr size_t kMostBytesOnAGuess = size_t{1} << 30;
  buffer_.expect((end_ * stride_) + std::min(count * stride_, kMostBytesOnAGuess), end_ * stride_);
  base_ = buffer_.data();
}

void RowStore::extend(size_t count, std::span<const size_t> longest) {
  invariant((end_ + count) * stride_ <= buffer_.capacity(), "rows lie in the room made for them");
  end_ += count;
  std::ranges::transform(longest_, longest, longest_.begin(), std::ranges::max);
}

void RowStore::copy_strings(char* first, size_t count, Arena& arena,
                            std::span<size_t> longest) const {
  for (size_t field = 0; field < layout_.strings.size(); ++field) {
    for (size_t index = 0; index < count; ++index) {
      char* slot = first + (index * stride_) + layout_.strings[field];
      if (const std::string_view text = string_in(slot); is_long(text)) {
        point_to(slot, arena.copy(text));
        longest[field] = std::max(longest[field], text.size());
      }
    }
  }
}

void RowStore::adopt(Arena arena) {
  string_bytes_ += arena.bytes_held();
  arenas_.push_back(std::move(arena));
}

/// It is slower than a copy, since each swap waits for the one before.
void RowStore::permute_in_place(uint32_t* places) {
  for (uint32_t row = 1; row < end_; ++row) {
    while (places[row] != row) {
      std::swap_ranges(at(row), at(row + 1), at(places[row]));
      std::swap(places[row], places[places[row]]);
    }
  }
}

void RowStore::permute(uint32_t* places, Parallelism parallelism) {
  if (!has_budget_for(end_)) {
    permute_in_place(places);
    return;
  }
  constexpr size_t kAhead = 16;
  Buffer moved(account_, end_ * stride_);
  char* const target = moved.data();
  std::memset(target, 0, stride_);
  share_out(end_ - 1, parallelism, [&](size_t begin, size_t end) {
    for (size_t row = begin + 1; row <= end; ++row) {
      prefetch_to_write(target + (places[std::min(row + kAhead, end)] * stride_));
      copy_row(target + (places[row] * stride_), at(row), stride_);
    }
  });
  buffer_ = std::move(moved);
  base_ = buffer_.data();
}

size_t RowStore::loose_bytes_of(const char* packed) const {
  size_t bytes = 0;
  for (const uint32_t offset : layout_.strings) {
    const std::string_view text = string_in(packed + offset);
    bytes += is_long(text) ? heap_bytes(text.size()) : 0;
  }
  return bytes;
}

uint32_t RowStore::add(const char* packed) {
  uint32_t row = end_;
  if (free_.empty()) {
    room(1);
    ++end_;
  } else {
    row = free_.back();
    free_.pop_back();
  }
  std::memcpy(at(row), packed, stride_);
  own_strings(at(row));
  return row;
}

void RowStore::overwrite(uint32_t row, const char* packed) {
  constexpr uint8_t kRowFlags = kChained | kMarked;
  const uint8_t kept = flags(row) & kRowFlags;
  free_strings(at(row));
  std::memcpy(at(row), packed, stride_);
  flags(row) |= kept;
  own_strings(at(row));
}

void RowStore::remove(uint32_t row) {
  free_strings(at(row));
  flags(row) = 0;
  free_.push_back(row);
}

void RowStore::own_strings(char* row) {
  bool failed = false;
  for (const uint32_t offset : layout_.strings) {
    const std::string_view text = string_in(row + offset);
    if (!is_long(text)) {
      continue;
    }
    owns_strings_ = is_changing_ = true;
    auto* copy = static_cast<char*>(std::malloc(std::max(text.size(), kReadable)));
    if (copy == nullptr) {
      // The row must not be left pointing at what it does not own.
      store<uint32_t>(row + offset, 0);
      failed = true;
      continue;
    }
    std::ranges::copy(text, copy);
    point_to(row + offset, {copy, text.size()});
    string_bytes_ += heap_bytes(text.size());
    size_t& longest = longest_[field_of(offset)];
    longest = std::max(longest, text.size());
  }
  if (failed) {
    throw std::bad_alloc();
  }
}

void RowStore::free_strings(char* row) {
  for (const uint32_t offset : layout_.strings) {
    if (const std::string_view text = string_in(row + offset); is_long(text)) {
      string_bytes_ -= heap_bytes(text.size());
      std::free(const_cast<char*>(text.data()));
      store<uint32_t>(row + offset, 0);
    }
  }
}

void touch_rows(const char* rows, uint64_t stride, const uint32_t* ids, uint32_t count) {
  const volatile char* const bytes = rows;
#pragma GCC unroll 4
  for (uint32_t tuple = 0; tuple < count; ++tuple) {
    [[maybe_unused]] const char first = bytes[ids[tuple] * stride];
  }
}

}  // namespace tenon::runtime
