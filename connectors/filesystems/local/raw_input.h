#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tenon::io {

/// An eventfd: a flag that `poll` can wait for.
class Signal {
 public:
  Signal();
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  int descriptor() const { return descriptor_; }
  void raise() const;
  void clear() const;

 private:
  int descriptor_;
};

/// The bytes of a file, a FIFO or standard input. Failures are error[io].
class RawInput {
 public:
  /// Does not wait for a FIFO's writer. `-` is standard input.
  explicit RawInput(const std::string& path);
  RawInput(const RawInput&) = delete;
  RawInput& operator=(const RawInput&) = delete;
  ~RawInput();

  /// For messages.
  const std::string& name() const { return name_; }
  bool is_seekable() const { return is_seekable_; }
  /// Of a seekable input.
  uint64_t size() const { return size_; }
  /// A new descriptor of a seekable input, which the caller closes.
  int duplicate() const;

  /// The first `count` bytes, or all there are. They are still to be read.
  std::string peek(size_t count);
  /// Reads a pipe: `count` bytes, or fewer at its end.
  size_t read(char* out, size_t count);
  /// Makes a pipe seekable, by copying all of it to a temporary file that has no name.
  void spool();
  /// Makes a `read` that waits, on any thread, fail.
  void interrupt() const { interrupted_.raise(); }

  /// Changes when a seekable input is replaced: a hash of its size, its start and its end.
  uint64_t fingerprint() const;

 private:
  std::string read_at(uint64_t offset, size_t count) const;
  size_t read_pipe(char* out, size_t count);
  void wait_for_bytes() const;
  [[noreturn]] void fail(std::string_view action) const;

  std::string name_;
  Signal interrupted_;
  int descriptor_ = -1;
  bool is_seekable_ = false;
  bool can_read_at_once_ = false;
  uint64_t size_ = 0;
  std::string peeked_;
};

/// Whether the rows of `path` pass only once.
bool is_pipe(const std::string& path);

}  // namespace tenon::io
