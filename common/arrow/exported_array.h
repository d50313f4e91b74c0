#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "api/include/tenon/arrow_abi.h"
#include "common/buffer.h"

/// The memory behind exported arrays.
namespace tenon::arrow_c {

class Siblings;

/// Gives up a parent's hold on its children: those that were not moved out are released.
struct ReleaseSiblings {
  void operator()(Siblings* siblings) const;
};
using Children = std::unique_ptr<Siblings, ReleaseSiblings>;

/// One array, and all that it keeps alive.
struct ExportedArray {
  /// Points buffer `index` at new memory for `count` values.
  template <typename T>
  T* allocate(size_t index, size_t count) {
    void* data = &small[index];
    if (count * sizeof(T) > sizeof small[index]) {
      data = allocate_large(index, count * sizeof(T));
    }
    buffers[index] = data;
    return static_cast<T*>(data);
  }

  void* allocate_large(size_t index, size_t bytes);
  Siblings& add_children(size_t count);
  ExportedArray& add_dictionary();

  ArrowArray array{};
  std::array<const void*, 4> buffers{};
  /// The column whose memory is shared.
  std::shared_ptr<const void> owner;
  std::shared_ptr<const void> pool;
  std::unique_ptr<std::array<Buffer, 4>> memory;
  /// Buffers of a few rows need no allocation.
  std::array<uint64_t, 4> small{};
  /// Or its dictionary.
  Children children;
  Siblings* siblings = nullptr;
};

/// The children of one array, allocated together. A consumer may move any of them out and release
/// it at another time, so each frees its own data, and the last one frees this.
class Siblings {
 public:
  static Children make(size_t count);
  /// Makes `out` the struct array of `rows` rows whose children these are.
  static void export_as_batch(Children columns, size_t rows, ArrowArray* out);

  ExportedArray& operator[](size_t index) { return arrays_[index]; }

 private:
  friend ExportedArray;
  friend ReleaseSiblings;

  explicit Siblings(size_t count);
  static void release_one(ArrowArray* array);
  void drop_reference();

  std::atomic<size_t> references_;
  std::vector<ExportedArray> arrays_;
  std::vector<ArrowArray*> pointers_;
  const void* no_validity_ = nullptr;
};

}  // namespace tenon::arrow_c
