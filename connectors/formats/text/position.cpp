#include "connectors/formats/text/position.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include <zlib.h>

#include "common/error.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

/// docs/checkpoints.md has both formats.
constexpr std::string_view kFirstVersion = "text1";
constexpr std::string_view kVersion = "text2";

[[noreturn]] void throw_foreign() {
  throw Error(ErrorKind::Checkpoint, "the saved position is not that of a CSV or JSON file");
}

auto numbers_of(auto& mark) {
  return std::array{&mark.offset,    &mark.line,          &mark.head.size,  &mark.head.checksum,
                    &mark.tail.size, &mark.tail.checksum, &mark.status.size};
}

auto later_numbers_of(auto& mark) {
  auto& [device, inode, made] = mark.status.identity;
  return std::array{
      &mark.opening.size, &mark.opening.checksum, &mark.unread, &device, &inode, &made};
}

auto flags_of(auto& mark) {
  return std::array{&mark.borrows_header, &mark.is_read, &mark.is_ignored, &mark.is_cut,
                    &mark.has_left};
}

void write_number(std::string& out, uint64_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void write_mark(std::string& out, const Mark& mark) {
  for (const std::string* text : {&mark.path, &mark.header}) {
    write_number(out, text->size());
    out += *text;
  }
  for (const uint64_t* number : numbers_of(mark)) {
    write_number(out, *number);
  }
  write_number(out, static_cast<uint64_t>(mark.encoding));
  for (const uint64_t* number : later_numbers_of(mark)) {
    write_number(out, *number);
  }
  write_number(out, mark.status.modified);
  for (const bool* flag : flags_of(mark)) {
    out += *flag ? '1' : '0';
  }
}

std::string_view read_bytes(std::string_view& in, uint64_t size) {
  if (size > in.size()) {
    throw_foreign();
  }
  return std::exchange(in, in.substr(size)).substr(0, size);
}

uint64_t read_number(std::string_view& in) {
  uint64_t number = 0;
  std::memcpy(&number, read_bytes(in, sizeof number).data(), sizeof number);
  return number;
}

/// The part that both versions have.
Mark read_mark(std::string_view& in) {
  Mark mark;
  mark.path = read_bytes(in, read_number(in));
  mark.header = read_bytes(in, read_number(in));
  for (uint64_t* number : numbers_of(mark)) {
    *number = read_number(in);
  }
  const uint64_t encoding = read_number(in);
  if (encoding > static_cast<uint64_t>(Encoding::Named) || mark.head.size > Digest::kBytes ||
      mark.tail.size > std::min<uint64_t>(mark.offset, Digest::kBytes)) {
    throw_foreign();
  }
  mark.encoding = static_cast<Encoding>(encoding);
  return mark;
}

void read_rest(std::string_view& in, Mark& mark) {
  for (uint64_t* number : later_numbers_of(mark)) {
    *number = read_number(in);
  }
  mark.status.modified = static_cast<int64_t>(read_number(in));
  for (bool* flag : flags_of(mark)) {
    *flag = read_bytes(in, 1) == "1";
  }
}

void migrate(Mark& mark) {
  constexpr uint64_t kByteOrderMark = 3;
  const bool counts_bytes = mark.encoding <= Encoding::Windows1252;
  mark.opening = mark.head;
  mark.borrows_header = !mark.header.empty();
  if (counts_bytes && mark.status.size > mark.offset + kByteOrderMark) {
    mark.unread = mark.status.size - mark.offset;
  }
}

}  // namespace

Digest Digest::of(std::string_view bytes) {
  return {bytes.size(), crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())};
}

Digest Digest::of_last(std::string_view bytes) {
  return of(bytes.substr(bytes.size() - std::min(bytes.size(), kBytes)));
}

Marks Marks::decode(std::string_view position) {
  const bool is_first_version = eat(position, kFirstVersion);
  if (!is_first_version && !eat(position, kVersion)) {
    throw_foreign();
  }
  Marks marks;
  marks.knows_rotated = !is_first_version && read_number(position) != 0;
  for (uint64_t number = 0; !position.empty(); ++number) {
    Mark mark = read_mark(position);
    is_first_version ? migrate(mark) : read_rest(position, mark);
    mark.number = number;
    marks.put(std::move(mark));
  }
  return marks;
}

std::string Marks::encode(const Mark* current) const {
  std::string position(kVersion);
  write_number(position, knows_rotated ? 1 : 0);
  for (const Mark& mark : list()) {
    write_mark(position, current != nullptr && current->number == mark.number ? *current : mark);
  }
  return position;
}

void Marks::put(Mark mark) {
  if (size_ >= compact_at_) {
    auto compacted = std::make_shared<Log>();
    compacted->entries = list();
    compact_at_ = (2 * compacted->entries.size()) + 16;
    log_ = std::move(compacted);
  }
  const std::scoped_lock lock(log_->mutex);
  log_->entries.push_back(std::move(mark));
  size_ = log_->entries.size();
}

std::vector<Mark> Marks::list() const {
  if (!log_) {
    return {};
  }
  const std::scoped_lock lock(log_->mutex);
  std::map<uint64_t, const Mark*> latest;
  for (size_t i = 0; i < size_; ++i) {
    latest[log_->entries[i].number] = &log_->entries[i];
  }
  std::vector<Mark> marks;
  for (const auto& [number, mark] : latest) {
    if (!mark->path.empty()) {
      marks.push_back(*mark);
    }
  }
  return marks;
}

}  // namespace tenon::io
