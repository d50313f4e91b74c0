#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include "connectors/bytes/byte_stream.h"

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

  /// Up to `count` of the bytes that wait in the descriptor, which stay there. Empty if there are
  /// none, or if this kind of descriptor cannot show them.
  std::string peek(size_t count) const;

  /// Whether bytes or the end arrived within the time. A negative time is for ever: only a
  /// signal ends that wait, with error[io].
  bool wait(int milliseconds) const;

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  class Reader;

  Got read_fresh(char* out, size_t room);
  size_t read_kept(uint64_t offset, char* out, size_t room);
  void keep(std::string_view bytes);

  std::string name_;
  bool owned_;
  int descriptor_;
  bool ended_ = false;
  bool consumed_ = false;
  uint64_t kept_bytes_ = 0;
  std::string kept_first_;
  std::FILE* kept_rest_ = nullptr;
};

}  // namespace tenon::io
