#include "connectors/filesystems/http/http_version.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/temporary_copy.h"

namespace tenon::io {
namespace {

/// A time in whole seconds cannot tell apart two versions that are younger than this.
constexpr int64_t kSecondsToSettle = 2;
constexpr uint64_t kHashedBlockBytes = uint64_t{1} << 20;

/// What changes whenever the file does, or "" if the reply has no such thing.
std::string validator_of(const HttpReply& reply) {
  if (!reply.etag.empty()) {
    return reply.etag;
  }
  const bool has_settled = reply.modified >= 0 && reply.date - reply.modified >= kSecondsToSettle;
  return has_settled && reply.size ? fmt::format("{} {}", reply.modified, *reply.size) : "";
}

bool are_one_version(const HttpReply& one, const HttpReply& other) {
  const std::string validator = validator_of(one);
  return !validator.empty() && validator == validator_of(other) &&
         (one.size == other.size || !one.size || !other.size);
}

/// A weak ETag promises the same meaning, but not the same bytes.
bool allows_ranges(const HttpReply& reply) {
  return reply.is_part() && reply.size && !validator_of(reply).empty() &&
         !reply.etag.starts_with("W/");
}

/// Appends the start of `range` to `bytes`: as much as the server sends, which may begin earlier.
void fetch_some(const HttpAddress& address, const HttpReply& version, ByteRange range,
                std::string& bytes) {
  const size_t had = bytes.size();
  uint64_t position = 0;
  const auto on_start = [&](const HttpReply& reply) {
    if (!are_one_version(reply, version)) {
      throw_replaced(address.name);
    }
    bytes.resize(had);
    position = reply.offset;
    return position <= range.begin;
  };
  const auto on_bytes = [&](std::string_view piece) {
    const uint64_t begin = std::exchange(position, position + piece.size());
    const uint64_t from = std::clamp(range.begin, begin, position);
    bytes += piece.substr(from - begin, std::clamp(range.end, from, position) - from);
    return position <= range.end;
  };
  const HttpReply reply = address.client->get(
      {address.url, address.name, range, {}, std::cref(on_start), std::cref(on_bytes)});
  if (reply.is_missing() || reply.refuses_range()) {
    throw_replaced(address.name);
  }
  if (bytes.size() == had) {
    throw Error(ErrorKind::Io,
                fmt::format("cannot read {}: the server did not send the range that was asked for",
                            printable(address.name)));
  }
}

RemoteObject::Fetch fetch_by_ranges(const HttpAddress& address, const HttpReply& version) {
  return [address, version](ByteRange range) {
    std::string bytes;
    bytes.reserve(range.size());
    while (bytes.size() < range.size()) {
      fetch_some(address, version, {range.begin + bytes.size(), range.end}, bytes);
    }
    return bytes;
  };
}

RemoteObject::Fetch fetch_from_copy(std::shared_ptr<const ReadableFile> copy) {
  return [copy = std::move(copy)](ByteRange range) {
    std::string bytes(range.size(), '\0');
    copy->read_known(range.begin, bytes.data(), bytes.size());
    return bytes;
  };
}

/// The body of one reply. Its start is held in memory, and a longer one also in a temporary file.
class Download {
 public:
  Download(const HttpAddress& address, const HttpVersion& known, std::optional<ByteRange> range)
      : address_(address), known_(known) {
    reply_ = address.client->get({.url = address.url,
                                  .name = address.name,
                                  .range = range,
                                  .known_etag = known.object ? known.reply.etag : "",
                                  .on_start = [this](const HttpReply& got) { return begin(got); },
                                  .on_bytes = [this](std::string_view got) { return add(got); }});
  }

  const HttpReply& reply() const { return reply_; }

  /// Nothing if the reply neither holds all of the file nor allows ranges.
  std::optional<HttpVersion> version() const {
    if (reply_.is_missing()) {
      return HttpVersion{reply_};
    }
    if (is_known()) {
      return known_;
    }
    const bool is_start = reply_.is_part() && reply_.offset == 0;
    if (reply_.is_whole() || (is_start && reply_.size == size_)) {
      const RemoteObject::Fetch fetch = copy_ ? fetch_from_copy(copy_->file()) : nullptr;
      return make(reply_.etag.empty() ? hash_of_body(fetch) : reply_.etag, size_, fetch, start_);
    }
    if (!allows_ranges(reply_)) {
      return std::nullopt;
    }
    const bool has_start = is_start && size_ == RemoteObject::kEndBytes && size_ < reply_.size;
    return make(validator_of(reply_), *reply_.size, fetch_by_ranges(address_, reply_),
                has_start ? start_ : "");
  }

 private:
  bool is_known() const {
    return known_.object && (reply_.is_unchanged() || are_one_version(reply_, known_.reply));
  }

  bool begin(const HttpReply& reply) {
    reply_ = reply;
    start_.clear();
    copy_.reset();
    size_ = 0;
    return !is_known();
  }

  bool add(std::string_view bytes) {
    if (!copy_ && size_ + bytes.size() > RemoteObject::kEndBytes) {
      copy_.emplace(address_.name).append(start_);
    }
    if (copy_) {
      copy_->append(bytes);
    }
    start_ += bytes.substr(0, RemoteObject::kEndBytes - start_.size());
    size_ += bytes.size();
    return true;
  }

  std::string hash_of_body(const RemoteObject::Fetch& fetch) const {
    uint64_t hash = lasting_hash(start_);
    for (uint64_t at = start_.size(); at < size_; at += kHashedBlockBytes) {
      hash = lasting_hash(fetch({at, std::min(at + kHashedBlockBytes, size_)}), hash);
    }
    return fmt::to_string(hash);
  }

  HttpVersion make(std::string_view version, uint64_t size, RemoteObject::Fetch fetch,
                   std::string start) const {
    const ListedFile file{address_.name, remote_status(address_.name, version, size)};
    return {reply_, std::make_shared<RemoteObject>(file, std::move(fetch), std::move(start))};
  }

  const HttpAddress& address_;
  const HttpVersion& known_;
  HttpReply reply_;
  std::string start_;
  std::optional<TemporaryCopy> copy_;
  uint64_t size_ = 0;
};

}  // namespace

HttpVersion look_at(const HttpAddress& address, const HttpVersion& known) {
  if (auto version = Download(address, known, ByteRange{0, RemoteObject::kEndBytes}).version()) {
    return std::move(*version);
  }
  const Download whole(address, known, std::nullopt);
  if (auto version = whole.version()) {
    return std::move(*version);
  }
  throw_http_status(address.name, whole.reply().status);
}

}  // namespace tenon::io
