#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/output.h"

/// Where bytes lie. A filesystem knows nothing of formats. Its failures are error[io].
namespace tenon::io {

struct FileStatus {
  /// It stays with a file when that is renamed, as its device and inode do.
  std::pair<uint64_t, uint64_t> identity;
  uint64_t size = 0;
  /// What is neither regular nor a directory is read as a Pipe.
  bool regular = false;
  bool directory = false;
  /// It has no name any more.
  bool deleted = false;
};

/// A regular file, as it was when it was found.
struct ListedFile {
  std::string path;
  FileStatus status;

  /// Throws if `now` shows that it has become shorter.
  void check_whole(const FileStatus& now) const;
};

/// An open regular file. Several threads may read it at once.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  /// As it is now.
  virtual FileStatus status() const = 0;
  /// Gives no bytes only at the end of the file.
  virtual size_t read_at(uint64_t offset, char* out, size_t room) const = 0;

  /// Reads bytes that the file is known to have had, and throws if they are gone.
  void read_known(uint64_t offset, char* out, size_t count) const;
};

/// Where an output's bytes go. Every write throws OutputClosed once the reader of a pipe has gone.
class WritableFile {
 public:
  /// Without `commit`, an atomic output leaves no trace.
  virtual ~WritableFile() = default;

  /// Whether it is a regular file that was opened by name.
  virtual bool is_file() const = 0;
  /// Whether it is a regular file that grows in place.
  virtual bool can_resume() const = 0;
  virtual bool is_terminal() const = 0;
  virtual uint64_t length() const = 0;

  virtual void write(std::string_view bytes) = 0;
  /// Makes all that was written durable.
  virtual void sync() = 0;
  /// Closes the file, and puts an atomic one in its place.
  virtual void commit() = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Nothing if the file cannot be found; `open` then says why.
  virtual std::optional<FileStatus> status(const std::string& path) const = 0;
  /// The file called `pattern` or, if there is none, the regular files that match it, sorted.
  virtual std::vector<ListedFile> list(const std::string& pattern) const = 0;
  virtual std::shared_ptr<const ReadableFile> open(const std::string& path) const = 0;
  /// Heeds `path`, `atomic` and `resume_at`.
  virtual std::unique_ptr<WritableFile> create(const WriteRequest& request) const = 0;
};

/// Throws error[io]: `NAME became shorter while it was being read`.
[[noreturn]] void throw_shortened(std::string_view name);
/// The same for a file that was written anew in its place.
[[noreturn]] void throw_rewritten(std::string_view name);

}  // namespace tenon::io
