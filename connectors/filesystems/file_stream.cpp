#include "connectors/filesystems/file_stream.h"

#include <algorithm>

namespace tenon::io {
namespace {

constexpr size_t kRecentBytes = 1024;

}  // namespace

Got FileStream::read(char* out, size_t room) {
  if (truncated_) {
    return {};
  }
  const size_t count = file_->read_at(offset_, out, std::min<uint64_t>(room, limit_ - offset_));
  const bool is_bounded = !grows_ && limit_ != kNoLimit;
  if (is_bounded && count == 0 && offset_ < limit_) {
    throw_shortened(file_->name());
  }
  // Checked after the read, so that a truncation between the two cannot pass unseen.
  if (grows_ || (is_bounded && count > 0)) {
    truncated_ = bytes_before(offset_) != recent_;
    if (truncated_ && is_bounded) {
      throw_rewritten(file_->name());
    }
    if (truncated_) {
      return {};
    }
    recent_.append(out + count - std::min(count, kRecentBytes), out + count);
    recent_.erase(0, recent_.size() - std::min(recent_.size(), kRecentBytes));
  }
  offset_ += count;
  return {.bytes = count, .ended = count == 0 && !grows_};
}

bool FileStream::skip(uint64_t count) {
  if (count > std::min(limit_, std::max(offset_, status().size)) - offset_) {
    return false;
  }
  offset_ += count;
  recent_ = bytes_before(offset_);
  return true;
}

std::string FileStream::bytes_before(uint64_t offset) const {
  std::string bytes(std::min<uint64_t>(offset, kRecentBytes), '\0');
  bytes.resize(file_->read_at(offset - bytes.size(), bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace tenon::io
