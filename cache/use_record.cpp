#include "cache/use_record.h"

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file_times.h"

namespace tenon::cache {
namespace {

/// A smaller entry is summed in about a millisecond.
constexpr off_t kSmallestSpared = off_t{16} << 20;

std::string text_of(const Descriptor& file) {
  std::array<char, 256> text;
  const ssize_t size = pread(file.get(), text.data(), text.size(), 0);
  return {text.data(), size < 0 ? 0 : static_cast<size_t>(size)};
}

bool is_in_memory(std::span<char> mapped) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> pages((mapped.size() + page - 1) / page);
  return mincore(mapped.data(), mapped.size(), pages.data()) == 0 &&
         std::ranges::all_of(pages, [](unsigned char flags) { return (flags & 1) != 0; });
}

/// Empty if a change might not show in it.
std::string state_of(const struct stat& entry) {
  const int64_t touched = (entry.st_ctim.tv_sec * std::nano::den) + entry.st_ctim.tv_nsec;
  const std::string boot =
      text_of(Descriptor(open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC)));
  if (boot.empty() || time_to_settle(touched) > kFineFileStep) {
    return {};
  }
  std::this_thread::sleep_for(time_to_settle(touched));
  return boot + std::to_string(entry.st_dev) + ' ' + std::to_string(entry.st_ino) + ' ' +
         std::to_string(entry.st_size) + ' ' + std::to_string(touched) + '\n';
}

}  // namespace

UseRecord::UseRecord(const std::string& stem, const struct stat& entry, std::span<char> mapped)
    : file_(open_own(stem + kUseSuffix, O_RDWR | O_CREAT)) {
  if (!file_.is_open() || entry.st_size < kSmallestSpared) {
    return;
  }
  state_ = state_of(entry);
  // The text goes before any page is fetched, and is read after the pages were seen. So nobody
  // takes for checked what another process has only begun to check.
  vouches_ = !state_.empty() && is_in_memory(mapped) && text_of(file_) == state_;
  if (!vouches_ && ftruncate(file_.get(), 0) != 0) {
    state_.clear();
  }
}

/// If it fails, the entry is checked again, or is swept a little early.
void UseRecord::note_use() const {
  if (vouches_ || pwrite(file_.get(), state_.data(), state_.size(), 0) <= 0) {
    futimens(file_.get(), nullptr);
  }
}

}  // namespace tenon::cache
