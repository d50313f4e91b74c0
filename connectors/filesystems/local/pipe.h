#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/bytes/byte_stream.h"
#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/local/temporary_copy.h"
#include "connectors/threads/flag.h"

namespace tenon::io {

/// Standard input, a FIFO or a device: bytes that pass once. Those that were only looked at are
/// kept, in a temporary file if they are many, and are given again to the next reader.
class Pipe : public std::enable_shared_from_this<Pipe> {
 public:
  /// `-` is standard input. A FIFO need not have a writer yet.
  explicit Pipe(const std::string& path);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  /// Reads from the first byte, and leaves the bytes for the next reader.
  std::unique_ptr<ByteStream> look();
  /// Reads from the first byte, for the last time.
  std::unique_ptr<ByteStream> consume();

  /// Fills `out` from one of those readers, waiting for the writer. Gives less only at the end.
  size_t fill(ByteStream& reader, char* out, size_t count) const;
  /// Consumes all of it, as a file that has no name.
  std::shared_ptr<const ReadableFile> spool();
  /// Makes `fill` and `spool` fail, on any thread, instead of waiting.
  void interrupt() const { interrupted_.raise(); }

  /// Whether bytes or the end arrived within the time. A negative time is for ever: only a
  /// signal ends that wait, with error[io].
  bool wait(int milliseconds) const;

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  class Reader;

  void wait_unless_interrupted() const;
  Got read_fresh(char* out, size_t room);
  size_t read_kept(uint64_t offset, char* out, size_t room);
  void keep(std::string_view bytes);

  std::string name_;
  Flag interrupted_;
  bool owned_;
  int descriptor_;
  /// Standard input may be a regular file, and then had this size.
  int64_t file_size_ = 0;
  bool had_writer_ = false;
  bool ended_ = false;
  bool consumed_ = false;
  uint64_t kept_bytes_ = 0;
  /// How many of them `kept_first_` has, until they are consumed.
  uint64_t kept_in_memory_ = 0;
  std::string kept_first_;
  std::optional<TemporaryCopy> kept_rest_;
};

}  // namespace tenon::io
