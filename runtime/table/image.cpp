#include "runtime/table/image.h"

#include <algorithm>
#include <array>

#include "common/buffer.h"
#include "common/invariant.h"

namespace tenon::runtime {
namespace {

constexpr size_t kListAlignment = 64;
constexpr std::array<char, std::max(kListAlignment, Buffer::kSlack)> kZeros{};

}  // namespace

void ImageWriter::begin_list(uint64_t count) {
  value(count);
  bytes({kZeros.data(), -position() % kListAlignment});
}

void ImageWriter::bytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t copied = bytes.copy(buffer_.data() + used_, kBufferBytes - used_);
    bytes.remove_prefix(copied);
    used_ += copied;
    if (used_ == kBufferBytes) {
      flush();
    }
  }
}

void ImageWriter::flush() {
  sink_({buffer_.data(), used_});
  flushed_ += std::exchange(used_, 0);
}

void ImageWriter::finish() {
  bytes({kZeros.data(), Buffer::kSlack});
  flush();
}

ImageReader::ImageReader(std::span<const char> image) : image_(image) {
  invariant(origin() % kListAlignment == 0, "an image begins at a cache line");
}

uint64_t ImageReader::begin_list() {
  const auto count = value<uint64_t>();
  take(-position_ % kListAlignment);
  return count;
}

const char* ImageReader::take(size_t bytes) {
  invariant(bytes <= image_.size() - position_, "an image is read as it was written");
  return image_.data() + std::exchange(position_, position_ + bytes);
}

}  // namespace tenon::runtime
