#include "common/nested_encoding.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include <fmt/format.h>

#include "common/error.h"

namespace tenon {
namespace {

constexpr size_t kWord = sizeof(uint32_t);
constexpr uint32_t kNullBit = NestedView::kNullBit;

uint32_t word_at(const char* words, size_t index) {
  uint32_t word = 0;
  std::memcpy(&word, words + (index * kWord), kWord);
  return word;
}

void set_word(char* words, size_t index, uint32_t word) {
  std::memcpy(words + (index * kWord), &word, kWord);
}

std::string_view bytes_of(const Type& type, const Datum& item) {
  const Storage storage = type.storage();
  if (storage == Storage::Bytes) {
    return item.bytes();
  }
  return {reinterpret_cast<const char*>(&item), size_of(storage)};
}

}  // namespace

std::span<std::optional<Datum>> new_items(size_t count, Arena& arena) {
  using Item = std::optional<Datum>;
  if (count >= kNullBit / kWord) {
    throw Error(ErrorKind::Limit,
                fmt::format("a list of {} elements would hold more than 2 GiB", count));
  }
  size_t bytes = (count * sizeof(Item)) + alignof(Item);
  void* memory = nullptr;
  try {
    memory = arena.allocate(bytes);
  } catch (const Error& error) {
    throw Error(error.kind(),
                fmt::format("a list of {} elements does not fit: {}", count, error.message()), {},
                error.hint());
  }
  auto* items = static_cast<Item*>(std::align(alignof(Item), count * sizeof(Item), memory, bytes));
  std::uninitialized_fill_n(items, count, std::nullopt);
  return {items, count};
}

size_t encoded_size(const NestedType& type, NestedItems items) {
  size_t size = kWord * (1 + items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i]) {
      size += bytes_of(type.item_type(i), *items[i]).size();
    }
  }
  if (size >= kNullBit) {
    throw Error(ErrorKind::Limit, "a nested value holds more than 2 GiB");
  }
  return size;
}

void encode_nested(const NestedType& type, NestedItems items, char* out) {
  set_word(out, 0, static_cast<uint32_t>(items.size()));
  char* const first = out + (kWord * (1 + items.size()));
  char* end = first;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i]) {
      end = std::ranges::copy(bytes_of(type.item_type(i), *items[i]), end).out;
    }
    set_word(out, 1 + i, static_cast<uint32_t>(end - first) | (items[i] ? 0 : kNullBit));
  }
}

std::string_view encode_nested(const NestedType& type, NestedItems items, Arena& arena) {
  const size_t size = encoded_size(type, items);
  char* out = arena.allocate(size);
  encode_nested(type, items, out);
  return {out, size};
}

NestedView::NestedView(const NestedType& type, std::string_view encoded) : type_(&type) {
  if (encoded.size() < kWord || type.children.empty()) {
    return;
  }
  const char* words = encoded.data();
  const size_t count = word_at(words, 0);
  if (count < encoded.size() / kWord) {
    size_ = count;
    ends_ = words + kWord;
    items_ = encoded.substr(kWord * (1 + count));
  }
}

std::optional<Datum> NestedView::operator[](size_t index) const {
  const std::optional<std::string_view> found = bytes_of(index);
  if (!found) {
    return std::nullopt;
  }
  const std::string_view bytes = *found;
  const Storage storage = type_->item_type(index).storage();
  if (storage == Storage::Bytes) {
    return Datum::of_bytes(bytes);
  }
  if (bytes.size() != size_of(storage)) {
    return std::nullopt;
  }
  Datum item;
  std::memcpy(static_cast<void*>(&item), bytes.data(), bytes.size());
  if (storage == Storage::Bool) {
    item.low = item.low != 0 ? 1 : 0;
  }
  return item;
}

std::optional<Datum> struct_field(const NestedType& type, std::string_view encoded, size_t index) {
  return NestedView(type, encoded)[index];
}

}  // namespace tenon
