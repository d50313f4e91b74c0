#include "connectors/formats/columnar/arrow_input.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/util/future.h>

#include "connectors/formats/columnar/libarrow.h"

namespace tenon::io {
namespace {

using BufferResult = arrow::Result<std::shared_ptr<arrow::Buffer>>;
using BufferFuture = arrow::Future<std::shared_ptr<arrow::Buffer>>;

/// Gives the next `count` bytes, or fewer at the end.
using ReadOn = std::function<arrow::Result<int64_t>(int64_t count, void* out)>;

BufferResult read_to_disk(int64_t count, const InputMemory& memory, const ReadOn& read_on) {
  std::shared_ptr<arrow::Buffer> buffer;
  const auto read = [&](char* out, size_t room) {
    const int64_t got = take(read_on(std::min<int64_t>(count, room), out));
    count -= got;
    return got;
  };
  ARROW_RETURN_NOT_OK(memory.pool->failure().keep_from([&] { buffer = memory.spill->hold(read); }));
  return buffer;
}

BufferResult read_buffer(int64_t count, const InputMemory& memory, const ReadOn& read_on) {
  if (memory.spill && count > 0 && memory.spill->is_needed_for(count)) {
    return read_to_disk(count, memory, read_on);
  }
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer,
                        arrow::AllocateResizableBuffer(count, memory.pool.get()));
  ARROW_ASSIGN_OR_RAISE(const int64_t got, read_on(count, buffer->mutable_data()));
  ARROW_RETURN_NOT_OK(buffer->Resize(got));
  return buffer;
}

/// What files and pipes share: reading on from a position.
template <typename Interface>
class Sequential : public Interface {
 public:
  explicit Sequential(InputMemory memory) : memory_(std::move(memory)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t got, read_on(count, out));
    position_ += got;
    return got;
  }

  BufferResult Read(int64_t count) override {
    return read_buffer(std::min(count, most_left()), memory_,
                       [this](int64_t size, void* out) { return Read(size, out); });
  }

 protected:
  virtual arrow::Result<int64_t> read_on(int64_t count, void* out) = 0;
  virtual int64_t most_left() const = 0;

  InputMemory memory_;
  int64_t position_ = 0;
};

/// It keeps the size that it had when it was opened, so that a cut never looks like its end.
class ArrowFile final : public Sequential<arrow::io::RandomAccessFile> {
 public:
  ArrowFile(RecordBytes bytes, InputMemory memory)
      : Sequential(std::move(memory)),
        file_(std::move(bytes.file)),
        size_(static_cast<int64_t>(bytes.size)) {}

  arrow::Result<int64_t> GetSize() override { return size_; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  using RandomAccessFile::ReadAt;
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, bool may_be_short,
                                void* out) override {
    const int64_t size = bytes_at(position, count);
    if (size != count && !may_be_short) {
      return past_the_end();
    }
    ARROW_RETURN_NOT_OK(memory_.pool->failure().keep_from(
        [&] { file_->read_known(position, static_cast<char*>(out), size); }));
    return size;
  }

  BufferResult ReadAt(int64_t position, int64_t count, bool may_be_short) override {
    const int64_t size = bytes_at(position, count);
    if (size != count && !may_be_short) {
      return past_the_end();
    }
    return read_buffer(size, memory_, [&](int64_t part, void* out) {
      return ReadAt(std::exchange(position, position + part), part, false, out);
    });
  }

  /// On libarrow's own threads, a read could outlast its reader.
  using RandomAccessFile::ReadAsync;
  BufferFuture ReadAsync(const arrow::io::IOContext& /*context*/, int64_t position, int64_t count,
                         bool may_be_short) override {
    return BufferFuture::MakeFinished(ReadAt(position, count, may_be_short));
  }

 private:
  arrow::Result<int64_t> read_on(int64_t count, void* out) override {
    return ReadAt(position_, count, true, out);
  }
  int64_t most_left() const override { return bytes_at(position_, INT64_MAX); }

  static arrow::Status past_the_end() { return arrow::Status::IOError("it points past its end"); }

  /// A damaged file may ask for any range.
  int64_t bytes_at(int64_t position, int64_t count) const {
    return position < 0 || position > size_ ? 0 : std::clamp<int64_t>(count, 0, size_ - position);
  }

  std::shared_ptr<const ReadableFile> file_;
  int64_t size_;
};

class ArrowPipe final : public Sequential<arrow::io::InputStream> {
 public:
  ArrowPipe(std::shared_ptr<Pipe> pipe, InputMemory memory)
      : Sequential(std::move(memory)), pipe_(std::move(pipe)), reader_(pipe_->consume()) {}

 private:
  arrow::Result<int64_t> read_on(int64_t count, void* out) override {
    int64_t got = 0;
    ARROW_RETURN_NOT_OK(memory_.pool->failure().keep_from(
        [&] { got = pipe_->fill(*reader_, static_cast<char*>(out), count); }));
    return got;
  }
  int64_t most_left() const override { return INT64_MAX; }

  std::shared_ptr<Pipe> pipe_;
  std::unique_ptr<ByteStream> reader_;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(RecordBytes bytes, InputMemory memory) {
  if (!bytes.file) {
    bytes.file = bytes.pipe->spool();
    bytes.size = bytes.file->status().size;
  }
  return std::make_shared<ArrowFile>(std::move(bytes), std::move(memory));
}

std::shared_ptr<arrow::io::InputStream> as_arrow_stream(RecordBytes bytes, InputMemory memory) {
  if (bytes.file) {
    return as_arrow_file(std::move(bytes), std::move(memory));
  }
  return std::make_shared<ArrowPipe>(std::move(bytes.pipe), std::move(memory));
}

}  // namespace tenon::io
