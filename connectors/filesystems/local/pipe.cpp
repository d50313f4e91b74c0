#include "connectors/filesystems/local/pipe.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/file_stream.h"

namespace tenon::io {
namespace {

constexpr size_t kKeptInMemory = size_t{16} << 20;
constexpr int kPipeCapacity = 1 << 20;

}  // namespace

class Pipe::Reader final : public ByteStream {
 public:
  Reader(std::shared_ptr<Pipe> pipe, bool keeps) : pipe_(std::move(pipe)), keeps_(keeps) {}

  Got read(char* out, size_t room) override {
    Got got;
    if (offset_ < pipe_->kept_bytes_) {
      got.bytes = pipe_->read_kept(offset_, out, room);
    } else {
      got = pipe_->read_fresh(out, room);
      if (keeps_) {
        pipe_->keep({out, got.bytes});
      }
    }
    offset_ += got.bytes;
    return got;
  }

 private:
  std::shared_ptr<Pipe> pipe_;
  bool keeps_;
  uint64_t offset_ = 0;
};

Pipe::Pipe(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      owned_(path != "-"),
      descriptor_(owned_ ? open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : STDIN_FILENO) {
  if (descriptor_ < 0) {
    throw_system_error("open", path);
  }
  // A larger pipe gives larger batches. Where this fails, small ones do as well.
  fcntl(descriptor_, F_SETPIPE_SZ, kPipeCapacity);
}

Pipe::~Pipe() {
  if (owned_) {
    close(descriptor_);
  }
  if (kept_rest_ != nullptr) {
    std::fclose(kept_rest_);
  }
}

std::unique_ptr<ByteStream> Pipe::look() {
  if (consumed_) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("{} can be read only once, and the query needs it twice", printable(name_)), {},
        "save it to a file first");
  }
  return std::make_unique<Reader>(shared_from_this(), true);
}

std::unique_ptr<ByteStream> Pipe::consume() {
  look();
  consumed_ = true;
  return std::make_unique<Reader>(shared_from_this(), false);
}

std::string Pipe::peek(size_t count) const {
  std::string bytes(count, '\0');
  ssize_t size = 0;
  std::array<int, 2> copy{};
  if (const off_t offset = lseek(descriptor_, 0, SEEK_CUR); offset >= 0) {
    size = pread(descriptor_, bytes.data(), count, offset);
  } else if (pipe2(copy.data(), O_CLOEXEC) == 0) {
    if (tee(descriptor_, copy[1], count, SPLICE_F_NONBLOCK) > 0) {
      size = ::read(copy[0], bytes.data(), count);
    }
    close(copy[0]);
    close(copy[1]);
  }
  bytes.resize(std::max<ssize_t>(size, 0));
  return bytes;
}

bool Pipe::wait(int milliseconds) const {
  pollfd request{.fd = descriptor_, .events = POLLIN};
  const int ready = poll(&request, 1, milliseconds);
  if (ready < 0 && milliseconds < 0) {
    throw_system_error("wait for", name_);
  }
  return ready > 0;
}

Got Pipe::read_fresh(char* out, size_t room) {
  // Asking first keeps standard input from blocking without changing flags that other processes
  // share, and keeps a FIFO that has had no writer yet from reading as ended.
  if (ended_ || !wait(0)) {
    return {.ended = ended_};
  }
  const ssize_t count = ::read(descriptor_, out, room);
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    throw_system_error("read", name_);
  }
  ended_ = count == 0;
  return {.bytes = static_cast<size_t>(std::max<ssize_t>(count, 0)), .ended = ended_};
}

size_t Pipe::read_kept(uint64_t offset, char* out, size_t room) {
  if (offset < kept_first_.size()) {
    return kept_first_.copy(out, room, offset);
  }
  const auto place = static_cast<off_t>(offset - kept_first_.size());
  const ssize_t count = pread(fileno(kept_rest_), out, room, place);
  if (count <= 0) {
    throw_system_error("read the temporary copy of", name_);
  }
  return count;
}

void Pipe::keep(std::string_view bytes) {
  kept_bytes_ += bytes.size();
  if (kept_bytes_ <= kKeptInMemory) {
    kept_first_ += bytes;
    return;
  }
  if (kept_rest_ == nullptr) {
    kept_rest_ = std::tmpfile();
  }
  if (kept_rest_ == nullptr ||
      std::fwrite(bytes.data(), 1, bytes.size(), kept_rest_) != bytes.size() ||
      std::fflush(kept_rest_) != 0) {
    throw_system_error("write a temporary copy of", name_);
  }
}

}  // namespace tenon::io
