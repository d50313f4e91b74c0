#include "common/arrow/exported_array.h"

namespace tenon::arrow_c {

void ReleaseSiblings::operator()(Siblings* siblings) const {
  for (ArrowArray* array : siblings->pointers_) {
    if (array->release != nullptr) {
      array->release(array);
    }
  }
  siblings->drop_reference();
}

void* ExportedArray::allocate_large(size_t index, size_t bytes) {
  if (!memory) {
    memory = std::make_unique<std::array<Buffer, 4>>();
  }
  Buffer& buffer = (*memory)[index];
  buffer = Buffer(bytes);
  return buffer.data();
}

Siblings& ExportedArray::add_children(size_t count) {
  children = Siblings::make(count);
  array.n_children = static_cast<int64_t>(count);
  array.children = children->pointers_.data();
  return *children;
}

ExportedArray& ExportedArray::add_dictionary() {
  children = Siblings::make(1);
  array.dictionary = &(*children)[0].array;
  return (*children)[0];
}

Siblings::Siblings(size_t count) : references_(count + 1), arrays_(count), pointers_(count) {
  for (size_t i = 0; i < count; ++i) {
    ExportedArray& exported = arrays_[i];
    exported.siblings = this;
    exported.array.buffers = exported.buffers.data();
    exported.array.release = release_one;
    exported.array.private_data = &exported;
    pointers_[i] = &exported.array;
  }
}

Children Siblings::make(size_t count) {
  return Children(new Siblings(count));
}

void Siblings::export_as_batch(Children columns, size_t rows, ArrowArray* out) {
  const auto release = [](ArrowArray* array) {
    ReleaseSiblings()(static_cast<Siblings*>(array->private_data));
    array->release = nullptr;
  };
  *out = {.length = static_cast<int64_t>(rows),
          .n_buffers = 1,
          .n_children = static_cast<int64_t>(columns->pointers_.size()),
          .buffers = &columns->no_validity_,
          .children = columns->pointers_.data(),
          .release = release,
          .private_data = columns.release()};
}

void Siblings::release_one(ArrowArray* array) {
  auto& exported = *static_cast<ExportedArray*>(array->private_data);
  array->release = nullptr;
  exported.owner.reset();
  exported.pool.reset();
  exported.children.reset();
  exported.memory.reset();
  exported.siblings->drop_reference();
}

void Siblings::drop_reference() {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete this;
  }
}

}  // namespace tenon::arrow_c
