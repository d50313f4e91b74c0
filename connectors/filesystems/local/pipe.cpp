#include "connectors/filesystems/local/pipe.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/local_file.h"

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
    if (!keeps_ && offset_ >= pipe_->kept_in_memory_) {
      std::string().swap(pipe_->kept_first_);
    }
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
  if (struct stat info{}; fstat(descriptor_, &info) == 0 && S_ISREG(info.st_mode)) {
    file_size_ = info.st_size;
  }
  // A larger pipe gives larger batches. Where this fails, small ones do as well.
  fcntl(descriptor_, F_SETPIPE_SZ, kPipeCapacity);
}

Pipe::~Pipe() {
  if (owned_) {
    close(descriptor_);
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

size_t Pipe::fill(ByteStream& reader, char* out, size_t count) const {
  size_t done = 0;
  while (done < count) {
    const Got got = reader.read(out + done, count - done);
    done += got.bytes;
    if (got.ended) {
      break;
    }
    if (got.bytes == 0) {
      wait_unless_interrupted();
    }
  }
  return done;
}

std::shared_ptr<const ReadableFile> Pipe::spool() {
  const std::unique_ptr<ByteStream> reader = consume();
  if (file_size_ > 0) {
    return std::make_shared<LocalFile>(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), name_);
  }
  TemporaryCopy copy(name_);
  std::vector<char> block(kPipeCapacity);
  while (const size_t count = fill(*reader, block.data(), block.size())) {
    copy.append({block.data(), count});
  }
  return copy.file();
}

void Pipe::wait_unless_interrupted() const {
  std::array<pollfd, 2> waits = {{{descriptor_, POLLIN}, {interrupted_.descriptor(), POLLIN}}};
  while (poll(waits.data(), waits.size(), -1) < 0) {
    if (errno != EINTR) {
      throw_system_error("wait for", name_);
    }
  }
  if (waits[1].revents != 0) {
    throw Error(ErrorKind::Io, fmt::format("reading {} was interrupted", printable(name_)));
  }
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
  // share, and keeps a FIFO that has had no writer yet from reading as ended. But `poll` never
  // reports the end of a FIFO whose writer left before it was opened here.
  const bool may_read_at_once = owned_ && had_writer_;
  if (ended_ || (!may_read_at_once && !wait(0))) {
    return {.ended = ended_};
  }
  const ssize_t count = ::read(descriptor_, out, room);
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    throw_system_error("read", name_);
  }
  ended_ = count == 0;
  had_writer_ |= count > 0;
  if (ended_ && file_size_ > 0 && lseek(descriptor_, 0, SEEK_CUR) < file_size_) {
    throw_shortened(name_);
  }
  return {.bytes = static_cast<size_t>(std::max<ssize_t>(count, 0)), .ended = ended_};
}

size_t Pipe::read_kept(uint64_t offset, char* out, size_t room) {
  if (offset < kept_in_memory_) {
    return kept_first_.copy(out, room, offset);
  }
  return kept_rest_->file()->read_at(offset - kept_in_memory_, out, room);
}

void Pipe::keep(std::string_view bytes) {
  kept_bytes_ += bytes.size();
  if (kept_bytes_ <= kKeptInMemory) {
    kept_first_ += bytes;
    kept_in_memory_ = kept_bytes_;
    return;
  }
  if (!kept_rest_) {
    kept_rest_.emplace(name_);
  }
  kept_rest_->append(bytes);
}

}  // namespace tenon::io
