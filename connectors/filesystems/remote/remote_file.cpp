#include "connectors/filesystems/remote/remote_file.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/budget.h"

namespace tenon::io {
namespace {

constexpr uint64_t kFirstWindowBytes = uint64_t{256} << 10;
constexpr uint64_t kLargestWindowBytes = uint64_t{8} << 20;
constexpr uint64_t kWindowGrowth = 4;
/// For all the expected ranges together.
constexpr uint64_t kMostExpectedBytes = uint64_t{64} << 20;
/// A gap up to this size is cheaper to fetch than to ask around.
constexpr uint64_t kBridgedBytes = uint64_t{64} << 10;

/// Bytes that were fetched with one request.
struct FetchedWindow {
  ByteRange range;
  Reservation reserved;
  std::string bytes;
};

/// `ranges` ascend.
std::vector<ByteRange> bridged(const std::vector<ByteRange>& ranges) {
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (!joined.empty() && range.begin <= joined.back().end + kBridgedBytes) {
      joined.back().end = std::max(joined.back().end, range.end);
    } else {
      joined.push_back(range);
    }
  }
  return joined;
}

/// Holds windows of the object's middle. Where nothing is expected they grow while reading goes
/// straight on. Expected ranges are fetched whole if they fit, and else each in steps.
class RemoteFile final : public ReadableFile {
 public:
  explicit RemoteFile(std::shared_ptr<RemoteObject> object) : object_(std::move(object)) {}

  const std::string& name() const override { return object_->file().path; }
  FileStatus status() const override { return object_->file().status; }

  size_t read_at(uint64_t offset, char* out, size_t room) const override {
    const uint64_t size = status().size;
    const size_t count = std::min<uint64_t>(room, size - std::min(offset, size));
    const std::scoped_lock lock(mutex_);
    for (size_t done = 0; done < count;) {
      done += bytes_from(offset + done, count - done).copy(out + done, count - done);
    }
    return count;
  }

  void expect(std::span<const ByteRange> unsorted) const override {
    std::vector<ByteRange> ranges(unsorted.begin(), unsorted.end());
    std::ranges::sort(ranges, {}, &ByteRange::begin);
    const std::scoped_lock lock(mutex_);
    account_ = Account::current();
    // A window that ends where a range begins still tells that reading goes straight on.
    std::erase_if(windows_, [&](const FetchedWindow& window) {
      return std::ranges::none_of(ranges, [&](const ByteRange& range) {
        return range.begin <= window.range.end + kBridgedBytes && window.range.begin < range.end;
      });
    });
    expected_ = bridged(ranges);
    uint64_t total = 0;
    for (const ByteRange& range : expected_) {
      total += range.size();
    }
    const uint64_t room = account_.batch_bytes(kMostExpectedBytes, 1);
    step_ = total <= room ? 0 : std::max<uint64_t>(room / ranges.size(), 1);
    if (step_ > 0) {
      expected_ = std::move(ranges);
    }
  }

 private:
  /// At least one byte, and perhaps more than `wanted`.
  std::string_view bytes_from(uint64_t offset, size_t wanted) const {
    if (!object_->middle().holds(offset)) {
      return object_->end_from(offset);
    }
    const auto held = std::ranges::find_if(
        windows_, [&](const FetchedWindow& window) { return window.range.holds(offset); });
    const FetchedWindow& window = held != windows_.end() ? *held : fetch_from(offset, wanted);
    return std::string_view(window.bytes).substr(offset - window.range.begin);
  }

  const FetchedWindow& fetch_from(uint64_t offset, size_t wanted) const {
    const Account& account = expected_.empty() ? Account::current() : account_;
    ByteRange range{offset, offset + length_to_fetch(offset, wanted, account)};
    range.end = std::min(range.end, object_->middle().end);
    for (const FetchedWindow& window : windows_) {
      range.end = window.range.begin > offset ? std::min(range.end, window.range.begin) : range.end;
    }
    drop_passed_windows(offset);
    return windows_.emplace_back(range, Reservation(account, range.size()), object_->fetch(range));
  }

  const ByteRange* expected_at(uint64_t offset) const {
    const auto found = std::ranges::find_if(
        expected_, [&](const ByteRange& range) { return range.holds(offset); });
    return found == expected_.end() ? nullptr : &*found;
  }

  uint64_t length_to_fetch(uint64_t offset, uint64_t wanted, const Account& account) const {
    const uint64_t largest = account.batch_bytes(kLargestWindowBytes, 2);
    const bool goes_on = !windows_.empty() && offset - windows_.back().range.end <= kBridgedBytes;
    const uint64_t grown = goes_on ? kWindowGrowth * windows_.back().range.size() : 0;
    const ByteRange* const expected = expected_at(offset);
    if (expected == nullptr) {
      return std::min(largest, std::max({wanted, grown, kFirstWindowBytes}));
    }
    const uint64_t rest = expected->end - offset;
    if (step_ > 0) {
      return std::min(rest, std::max(step_, std::min(wanted, largest)));
    }
    // Where all of a file is read in small groups, one request serves many of them.
    return std::max(rest, expected_.size() == 1 ? std::min(largest, grown) : 0);
  }

  void drop_passed_windows(uint64_t offset) const {
    if (expected_.empty() && !windows_.empty()) {
      // A reader of text looks back a little, to see that its file is still the same.
      windows_.erase(windows_.begin(), windows_.end() - 1);
    } else if (const ByteRange* expected = step_ > 0 ? expected_at(offset) : nullptr) {
      std::erase_if(windows_, [&](const FetchedWindow& window) {
        return expected->holds(window.range.begin);
      });
    }
  }

  std::shared_ptr<RemoteObject> object_;
  mutable std::mutex mutex_;
  /// In the order in which they were fetched.
  mutable std::vector<FetchedWindow> windows_;
  mutable std::vector<ByteRange> expected_;
  /// How much of an expected range is held at once, or 0 for all of it.
  mutable uint64_t step_ = 0;
  /// That of whoever expects the ranges, which other threads may read.
  mutable Account account_;
};

}  // namespace

std::shared_ptr<const ReadableFile> open_remote_file(std::shared_ptr<RemoteObject> object) {
  return std::make_shared<RemoteFile>(std::move(object));
}

}  // namespace tenon::io
