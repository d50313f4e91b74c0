#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/counted.h"

/// An image holds values and lists as they lie in memory, and no address. Only the build of tenon
/// that wrote it may read it.
namespace tenon::runtime {

class ImageWriter {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  explicit ImageWriter(Sink sink) : sink_(std::move(sink)), buffer_(kBufferBytes) {}

  uint64_t position() const { return flushed_ + used_; }

  template <typename T>
  void value(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes({reinterpret_cast<const char*>(&value), sizeof value});
  }
  template <typename T>
  void list(std::span<const T> items) {
    begin_list(items.size());
    bytes({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  }
  /// For a list whose items follow as values or bytes. It begins at a cache line.
  void begin_list(uint64_t count);
  void bytes(std::string_view bytes);

  /// Ends it with as much slack as a Buffer has.
  void finish();

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  void flush();

  Sink sink_;
  std::vector<char> buffer_;
  size_t used_ = 0;
  uint64_t flushed_ = 0;
};

class ImageReader {
 public:
  /// `image` begins at a cache line.
  explicit ImageReader(std::span<const char> image);

  /// What the positions of the writer count from.
  uintptr_t origin() const { return reinterpret_cast<uintptr_t>(image_.data()); }

  template <typename T>
  T value() {
    T value;
    std::memcpy(static_cast<void*>(&value), take(sizeof value), sizeof value);
    return value;
  }
  /// It points into the image, or is null if it is empty.
  template <typename T>
  std::span<const T> list() {
    const uint64_t count = begin_list();
    return {count == 0 ? nullptr : reinterpret_cast<const T*>(take(count * sizeof(T))), count};
  }

 private:
  uint64_t begin_list();
  const char* take(size_t bytes);

  std::span<const char> image_;
  size_t position_ = 0;
};

/// A list that is either filled in memory, or found in an image.
template <typename T>
class MappableList {
 public:
  explicit MappableList(const Account& account) : own(account) {}

  std::span<const T> items() const { return mapped_.empty() ? std::span<const T>(own) : mapped_; }
  void map(ImageReader& image) { mapped_ = image.list<T>(); }

  Counted<T> own;

 private:
  std::span<const T> mapped_;
};

}  // namespace tenon::runtime
