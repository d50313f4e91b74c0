#include "runtime/checkpoint/container.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <fmt/format.h>
#include <zlib.h>

namespace tenon::runtime {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "TENONCKP";
constexpr uint32_t kLargestFrame = 1 << 20;

uint32_t checksum_after(uint32_t before, const void* data, size_t size) {
  return crc32_z(before, static_cast<const Bytef*>(data), size);
}

std::string_view bytes_of(const uint32_t& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace

Error damaged_checkpoint(std::string_view how) {
  return {ErrorKind::Checkpoint, fmt::format("the checkpoint is damaged: {}", how)};
}

CheckpointWriter::CheckpointWriter(const CheckpointSink& sink) : sink_(sink) {
  write_checked(kMagic);
  write_checked(bytes_of(kCheckpointVersion));
}

void CheckpointWriter::write_checked(std::string_view bytes) {
  checksum_ = checksum_after(checksum_, bytes.data(), bytes.size());
  sink_(bytes);
}

void CheckpointWriter::write_frame() {
  write_checked(bytes_of(static_cast<uint32_t>(frame_.size())));
  write_checked(frame_);
  sink_(bytes_of(checksum_));
  frame_.clear();
}

void CheckpointWriter::bytes(const void* data, size_t size) {
  for (std::string_view rest(static_cast<const char*>(data), size); !rest.empty();) {
    const size_t taken = std::min(rest.size(), kLargestFrame - frame_.size());
    frame_ += rest.substr(0, taken);
    rest.remove_prefix(taken);
    if (frame_.size() == kLargestFrame) {
      write_frame();
    }
  }
}

void CheckpointWriter::text(std::string_view text) {
  number<uint32_t>(text.size());
  bytes(text.data(), text.size());
}

void CheckpointWriter::finish() {
  if (!frame_.empty()) {
    write_frame();
  }
  write_frame();
}

CheckpointReader::CheckpointReader(const CheckpointSource& source) : source_(source) {
  std::string magic(kMagic.size(), '\0');
  read_checked(magic.data(), magic.size());
  if (magic != kMagic) {
    throw damaged_checkpoint("it does not begin as one of tenon's does");
  }
  read_checked(&version_, sizeof version_);
  if (version_ == 0 || version_ > kCheckpointVersion) {
    throw Error(
        ErrorKind::Checkpoint,
        fmt::format(
            "the checkpoint has format version {}, and the newest that this tenon reads is {}",
            version_, kCheckpointVersion),
        {}, "a newer release wrote it, or it is damaged");
  }
}

void CheckpointReader::read_checked(void* data, size_t size) {
  if (size > 0 && source_({static_cast<char*>(data), size}) != size) {
    throw damaged_checkpoint("it is cut short");
  }
  checksum_ = checksum_after(checksum_, data, size);
}

void CheckpointReader::read_frame() {
  uint32_t size = 0;
  read_checked(&size, sizeof size);
  if (size > kLargestFrame) {
    throw damaged_checkpoint("a frame is too long");
  }
  frame_.resize(size);
  used_ = 0;
  read_checked(frame_.data(), size);

  const uint32_t expected = checksum_;
  uint32_t stored = 0;
  read_checked(&stored, sizeof stored);
  checksum_ = expected;
  if (stored != expected) {
    throw damaged_checkpoint("a checksum is wrong");
  }
}

void CheckpointReader::bytes(void* data, size_t size) {
  for (char* target = static_cast<char*>(data); size > 0;) {
    if (used_ == frame_.size()) {
      read_frame();
    }
    if (frame_.empty()) {
      throw damaged_checkpoint("it ends too soon");
    }
    const size_t taken = frame_.copy(target, size, used_);
    used_ += taken;
    target += taken;
    size -= taken;
  }
}

std::string CheckpointReader::text() {
  // In pieces, so that a wrong length fails before it takes much memory.
  std::string text;
  for (const auto size = number<uint32_t>(); text.size() < size;) {
    const size_t held = text.size();
    text.resize(std::min<size_t>(size, held + kLargestFrame));
    bytes(text.data() + held, text.size() - held);
  }
  return text;
}

bool CheckpointReader::skip_rest() {
  bool has_more = used_ < frame_.size();
  for (read_frame(); !frame_.empty(); read_frame()) {
    has_more = true;
  }
  return has_more;
}

void CheckpointReader::finish() {
  const bool was_used_up = used_ == frame_.size();
  read_frame();
  char extra = 0;
  if (!was_used_up || !frame_.empty() || source_({&extra, 1}) != 0) {
    throw damaged_checkpoint("it goes on past its end");
  }
}

}  // namespace tenon::runtime
