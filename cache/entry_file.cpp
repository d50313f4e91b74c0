#include "cache/entry_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cache/use_record.h"

namespace tenon::cache {
namespace {

/// Written in such pieces, a file lies on huge pages where its filesystem can do that.
constexpr size_t kBlockBytes = size_t{2} << 20;
/// MADV_POPULATE_READ and MADV_COLLAPSE, which older headers lack.
constexpr int kPopulate = 22;
constexpr int kCollapse = 25;

struct Trailer {
  std::array<char, 64> version{};
  uint64_t checksum = 0;
};

[[noreturn]] void throw_errno() {
  throw std::system_error(errno, std::generic_category());
}

/// The checksum is the sum of these, so that threads can share the work.
uint64_t checksum_of_block(std::string_view block, uint64_t number) {
  return XXH3_64bits_withSeed(block.data(), block.size(), number);
}

uint64_t checksum_of(std::string_view bytes, size_t threads) {
  const size_t blocks = (bytes.size() + kBlockBytes - 1) / kBlockBytes;
  const size_t lanes = std::clamp<size_t>(blocks / 8, 1, threads);
  const auto sum_lane = [&](size_t lane) {
    uint64_t sum = 0;
    for (size_t block = blocks * lane / lanes; block < blocks * (lane + 1) / lanes; ++block) {
      sum += checksum_of_block(bytes.substr(block * kBlockBytes, kBlockBytes), block);
    }
    return sum;
  };
  std::vector<std::future<uint64_t>> others;
  others.reserve(lanes);
  for (size_t lane = 1; lane < lanes; ++lane) {
    others.push_back(std::async(sum_lane, lane));
  }
  uint64_t sum = sum_lane(0);
  for (std::future<uint64_t>& other : others) {
    sum += other.get();
  }
  return sum;
}

void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      throw_errno();
    }
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

/// At the start of a huge page, which not every filesystem would choose.
std::shared_ptr<char> map_whole(int file, size_t size) {
  const size_t room = size + kBlockBytes;
  void* const reserved = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) {
    throw_errno();
  }
  const std::shared_ptr<void> owner(reserved, [room](void* start) { munmap(start, room); });
  char* const bytes =
      static_cast<char*>(reserved) + (-reinterpret_cast<uintptr_t>(reserved) % kBlockBytes);
  if (mmap(bytes, size, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    throw_errno();
  }
  madvise(bytes, size, MADV_HUGEPAGE);
  return {owner, bytes};
}

}  // namespace

EntryWriter::EntryWriter(const std::string& stem)
    : stem_(stem),
      draft_path_(stem + ".XXXXXX" + kDraftSuffix),
      file_(mkostemps(draft_path_.data(), static_cast<int>(std::string_view(kDraftSuffix).size()),
                      O_CLOEXEC)) {
  if (!file_.is_open()) {
    throw_errno();
  }
}

EntryWriter::~EntryWriter() {
  unlink(draft_path_.c_str());
}

void EntryWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kBlockBytes - block_.size());
    block_ += piece;
    bytes.remove_prefix(piece.size());
    if (block_.size() == kBlockBytes) {
      write_block();
    }
  }
}

void EntryWriter::write_block() {
  checksum_ += checksum_of_block(block_, blocks_++);
  write_all(file_.get(), block_);
  block_.clear();
}

/// It is not synced: what a crash of the machine leaves of it fails its checksum.
void EntryWriter::commit(const std::string& version) {
  if (!block_.empty()) {
    write_block();
  }
  Trailer trailer{.checksum = checksum_};
  version.copy(trailer.version.data(), trailer.version.size());
  write_all(file_.get(), {reinterpret_cast<const char*>(&trailer), sizeof trailer});
  if (fchmod(file_.get(), S_IRUSR) != 0 ||
      rename(draft_path_.c_str(), (stem_ + kEntrySuffix).c_str()) != 0) {
    throw_errno();
  }
}

std::optional<TableStore::Mapping> map_entry(const std::string& stem, const std::string& version,
                                             size_t threads) {
  const Descriptor file = open_own(stem + kEntrySuffix, O_RDONLY);
  if (!file.is_open() && errno == EPERM) {
    throw std::runtime_error("it is not a file that this user alone can write");
  }
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || std::cmp_less(status.st_size, sizeof(Trailer))) {
    return std::nullopt;
  }
  const size_t size = status.st_size;
  const std::shared_ptr<char> mapped = map_whole(file.get(), size);
  const UseRecord record(stem, status, {mapped.get(), size});

  const std::string_view bytes(mapped.get(), size - sizeof(Trailer));
  Trailer trailer;
  if (pread(file.get(), &trailer, sizeof trailer, static_cast<off_t>(bytes.size())) < 0 ||
      !std::ranges::equal(trailer.version, version)) {
    return std::nullopt;
  }
  if (!record.vouches()) {
    // A block that the disk cannot give is an error here, where touching it would be a signal.
    const bool is_unreadable = madvise(mapped.get(), size, kPopulate) != 0 && errno == EFAULT;
    if (is_unreadable || checksum_of(bytes, threads) != trailer.checksum) {
      throw std::runtime_error("it is damaged");
    }
    // This puts a file of tmpfs on huge pages, for later processes too.
    madvise(mapped.get(), size / kBlockBytes * kBlockBytes, kCollapse);
  }
  record.note_use();
  return TableStore::Mapping{bytes, mapped};
}

}  // namespace tenon::cache
