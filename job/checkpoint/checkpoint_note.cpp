#include "job/checkpoint/checkpoint_note.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/error.h"
#include "job/files/files.h"

namespace tenon::job {
namespace {

constexpr std::string_view kHeading = "tenon run 1\n";
constexpr uint64_t kTailBytes = 4096;

/// FNV-1a, whose values never change between releases.
uint64_t stable_hash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

void put_number(uint64_t number, std::string& out) {
  out += fmt::format("{}\n", number);
}

void put_bytes(std::string_view bytes, std::string& out) {
  put_number(bytes.size(), out);
  out += bytes;
}

class NoteReader {
 public:
  explicit NoteReader(std::string_view bytes) : rest_(bytes) { expect(kHeading); }

  bool is_done() const { return rest_.empty(); }

  uint64_t number() {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    require(error == std::errc{});
    rest_ = {end, rest_.end()};
    expect("\n");
    return number;
  }

  std::string bytes() {
    const uint64_t size = number();
    require(size <= rest_.size());
    std::string bytes(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return bytes;
  }

 private:
  void expect(std::string_view text) {
    require(rest_.starts_with(text));
    rest_.remove_prefix(text.size());
  }

  static void require(bool holds) {
    if (!holds) {
      throw Error(ErrorKind::Checkpoint,
                  "the checkpoint holds no source positions that `tenon run` can read", {},
                  "it was written by a host program, or by a newer tenon");
    }
  }

  std::string_view rest_;
};

}  // namespace

FileMark FileMark::of(const std::string& path, uint64_t length) {
  if (length == 0) {
    return {};
  }
  std::string tail(std::min(length, kTailBytes), '\0');
  File file(path, O_RDONLY);
  file.seek(length - tail.size());
  tail.resize(file.read(tail));
  return {.length = length, .tail_hash = stable_hash(tail)};
}

void FileMark::verify(const std::string& path, std::string_view option) const {
  if (length == 0) {
    return;
  }
  std::error_code missing;
  const uint64_t size = std::filesystem::file_size(path, missing);
  std::string problem;
  if (missing) {
    problem = "is missing";
  } else if (size < length) {
    problem = fmt::format("has been shortened from {} to {} bytes", length, size);
  } else if (of(path, length) != *this) {
    problem = "has been changed or replaced";
  } else {
    return;
  }
  throw Error(ErrorKind::Checkpoint,
              fmt::format("cannot resume: the {} file '{}' {}", option, path, problem), {},
              "put back the file that the job wrote, or remove the checkpoint to start again");
}

std::string CheckpointNote::encode() const {
  std::string out(kHeading);
  put_number(positions.size(), out);
  for (const std::optional<std::string>& position : positions) {
    put_number(position ? 1 : 0, out);
    if (position) {
      put_bytes(*position, out);
    }
  }
  put_bytes(output_format, out);
  for (const FileMark& mark : {output, rejects, misses}) {
    put_number(mark.length, out);
    put_number(mark.tail_hash, out);
  }
  for (const std::string& name : covered_files) {
    put_bytes(name, out);
  }
  if (output_format.empty() && stamp.number > 0) {
    put_number(stamp.number, out);
    put_number(stamp.nonce, out);
  }
  return out;
}

CheckpointNote CheckpointNote::decode(std::string_view bytes) {
  NoteReader in(bytes);
  CheckpointNote note;
  for (uint64_t left = in.number(); left > 0; --left) {
    note.positions.push_back(in.number() == 0 ? std::nullopt : std::optional(in.bytes()));
  }
  note.output_format = in.bytes();
  for (FileMark* mark : {&note.output, &note.rejects, &note.misses}) {
    mark->length = in.number();
    mark->tail_hash = in.number();
  }
  if (note.output_format.empty() && !in.is_done()) {
    note.stamp = {.number = in.number(), .nonce = in.number()};
  }
  while (!in.is_done()) {
    note.covered_files.push_back(in.bytes());
  }
  return note;
}

}  // namespace tenon::job
