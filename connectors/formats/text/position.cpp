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

constexpr std::string_view kVersion = "text1";

[[noreturn]] void throw_foreign() {
  throw Error(ErrorKind::Checkpoint, "the saved position is not that of a CSV or JSON file");
}

auto numbers_of(auto& mark) {
  return std::array{&mark.offset,    &mark.line,          &mark.head.size, &mark.head.checksum,
                    &mark.tail.size, &mark.tail.checksum, &mark.file_size};
}

void write_number(std::string& out, uint64_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void write_mark(std::string& out, const Mark& mark) {
  for (const std::string* text : {&mark.path, &mark.borrowed_header}) {
    write_number(out, text->size());
    out += *text;
  }
  for (const uint64_t* number : numbers_of(mark)) {
    write_number(out, *number);
  }
  write_number(out, static_cast<uint64_t>(mark.encoding));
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

Mark read_mark(std::string_view& in) {
  Mark mark;
  mark.path = read_bytes(in, read_number(in));
  mark.borrowed_header = read_bytes(in, read_number(in));
  for (uint64_t* number : numbers_of(mark)) {
    *number = read_number(in);
  }
  const uint64_t encoding = read_number(in);
  if (encoding > static_cast<uint64_t>(Encoding::Utf16Big) || mark.head.size > Digest::kBytes ||
      mark.tail.size > std::min<uint64_t>(mark.offset, Digest::kBytes)) {
    throw_foreign();
  }
  mark.encoding = static_cast<Encoding>(encoding);
  return mark;
}

}  // namespace

Digest Digest::of(std::string_view bytes) {
  return {bytes.size(), crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())};
}

Digest Digest::of_last(std::string_view bytes) {
  return of(bytes.substr(bytes.size() - std::min(bytes.size(), kBytes)));
}

Marks Marks::decode(std::string_view position) {
  if (!eat(position, kVersion)) {
    throw_foreign();
  }
  Marks marks;
  while (!position.empty()) {
    marks.put(read_mark(position));
  }
  return marks;
}

std::string Marks::encode(const Mark* current) const {
  std::string position(kVersion);
  for (const Mark& mark : list()) {
    if (current == nullptr || mark.path != current->path) {
      write_mark(position, mark);
    }
  }
  if (current != nullptr) {
    write_mark(position, *current);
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
  std::map<std::string_view, const Mark*> latest;
  for (size_t i = 0; i < size_; ++i) {
    latest[log_->entries[i].path] = &log_->entries[i];
  }
  std::vector<Mark> marks;
  for (const auto& [path, mark] : latest) {
    if (mark->offset > 0) {
      marks.push_back(*mark);
    }
  }
  return marks;
}

}  // namespace tenon::io
