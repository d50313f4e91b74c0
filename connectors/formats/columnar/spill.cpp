#include "connectors/formats/columnar/spill.h"

#include <sys/mman.h>

#include "common/buffer.h"
#include "connectors/filesystems/local/temporary_copy.h"

namespace tenon::io {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
/// Where there is no room for this, there is none to decode it either.
constexpr uint64_t kLeastSpilled = uint64_t{4} << 20;

void* start_of(const arrow::Buffer& buffer) {
  return const_cast<uint8_t*>(buffer.data());
}

class Mapping final : public arrow::Buffer {
 public:
  using arrow::Buffer::Buffer;
  ~Mapping() override { munmap(start_of(*this), size()); }
};

}  // namespace

bool Spill::is_needed_for(uint64_t bytes) const {
  return bytes >= kLeastSpilled && bytes > account_.room() / 3;
}

std::shared_ptr<arrow::Buffer> Spill::hold(const Read& read) {
  TemporaryCopy copy(name_);
  const Buffer block(account_, kBlockBytes);
  int64_t size = 0;
  while (const size_t count = read(block.data(), kBlockBytes)) {
    copy.append({block.data(), count});
    size += count;
  }
  if (size == 0) {
    return arrow::Buffer::FromString({});
  }
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, copy.descriptor(), 0);
  if (start == MAP_FAILED) {
    throw_system_error("map a temporary copy of", name_);
  }
  auto mapping = std::make_shared<Mapping>(static_cast<const uint8_t*>(start), size);
  total_bytes_ += size;
  last_ = mapping;
  return mapping;
}

void Spill::evict() const {
  if (const std::shared_ptr<arrow::Buffer> mapping = last_.lock()) {
    madvise(start_of(*mapping), mapping->size(), MADV_DONTNEED);
  }
}

}  // namespace tenon::io
