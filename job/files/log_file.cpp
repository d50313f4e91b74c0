#include "job/files/log_file.h"

#include <filesystem>
#include <utility>

#include <unistd.h>

namespace tenon::job {
namespace {

constexpr size_t kBufferBytes = size_t{64} << 10;

}  // namespace

LogFile::LogFile(const std::string& path, io::Patience& patience, uint64_t length)
    : file_(File::for_appending(path, patience)),
      outlet_(file_.descriptor(), path, patience),
      length_(length) {
  const bool is_longer = !is_special_file(path) && std::filesystem::file_size(path) > length;
  if (is_longer && ::ftruncate(file_.descriptor(), static_cast<off_t>(length)) != 0) {
    throw_io_error("write", path);
  }
}

void LogFile::append(std::string_view line) {
  if (buffer_.size() + line.size() >= kBufferBytes) {
    flush();
  }
  if (line.size() >= kBufferBytes) {
    write(line);
    write("\n");
  } else {
    buffer_ += line;
    buffer_ += '\n';
  }
  length_ += line.size() + 1;
}

void LogFile::flush() {
  // Taken out first, so that a write that fails half-way is never repeated.
  write(std::exchange(buffer_, {}));
}

void LogFile::sync() {
  flush();
  file_.sync();
}

void LogFile::write(std::string_view bytes) {
  if (!outlet_.write(bytes)) {
    throw_io_error("write", file_.path());
  }
}

}  // namespace tenon::job
