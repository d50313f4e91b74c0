#include "connectors/files/columnar/scan_position.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {
namespace {

constexpr std::string_view kVersion = "records2\n";

void write(const FileProgress& file, std::string& out) {
  out += fmt::format("{} {} {} {:d} {} {}", file.fingerprint, file.size, file.rows, file.is_done,
                     file.modified, file.path);
  out += '\0';
}

}  // namespace

/// Positions share the files that they have in common. A link takes in its predecessor when that is
/// no larger, so a chain is only as long as the logarithm of its files.
struct ScanPosition::Link {
  std::vector<FileProgress> files;
  std::shared_ptr<const Link> before;
};

void ScanPosition::keep_current() {
  Link link{{std::exchange(current, {})}, earlier_};
  while (link.before && link.before->files.size() <= link.files.size()) {
    link.files.insert(link.files.begin(), link.before->files.begin(), link.before->files.end());
    link.before = std::shared_ptr(link.before->before);
  }
  earlier_ = std::make_shared<const Link>(std::move(link));
}

void ScanPosition::reset(const std::vector<FileProgress>& files) {
  earlier_ = std::make_shared<const Link>(files, nullptr);
}

std::string ScanPosition::encode() const {
  std::string bytes(kVersion);
  // A file that was gone on with is there more than once, and the last time counts.
  std::set<std::string_view> written = {""};
  const auto write_once = [&](const FileProgress& file) {
    if (written.insert(file.path).second) {
      write(file, bytes);
    }
  };
  write_once(current);
  for (const Link* link = earlier_.get(); link != nullptr; link = link->before.get()) {
    std::ranges::for_each(link->files | std::views::reverse, write_once);
  }
  return bytes;
}

std::vector<FileProgress> ScanPosition::decode(std::string_view bytes) {
  bool is_sound = eat(bytes, kVersion);
  std::istringstream fields{std::string(bytes)};
  std::vector<FileProgress> files;
  while (is_sound && fields.peek() != EOF) {
    FileProgress& file = files.emplace_back();
    fields >> file.fingerprint >> file.size >> file.rows >> file.is_done >> file.modified;
    is_sound = fields.get() == ' ' && std::getline(fields, file.path, '\0');
  }
  if (!is_sound) {
    throw Error(ErrorKind::Checkpoint, "the saved position is not that of a Parquet or Arrow file");
  }
  return files;
}

bool decode_first_version(std::string_view bytes, FirstScanPosition& position) {
  std::istringstream fields{std::string(bytes)};
  return static_cast<bool>(fields >> position.file >> position.row >> position.fingerprint);
}

}  // namespace tenon::io
