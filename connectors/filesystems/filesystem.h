#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/output.h"

/// Where bytes lie. A filesystem knows nothing of formats. Its failures are error[io].
namespace tenon::io {

struct FileStatus {
  /// It stays with a file when that is renamed: its device, its inode and when it was made.
  /// That of a remote object is of one version: its name, its ETag and its size.
  std::array<uint64_t, 3> identity{};
  uint64_t size = 0;
  /// In nanoseconds since 1970. A copy may take over `modified`, but not `touched`.
  int64_t modified = 0;
  int64_t touched = 0;
  /// What is neither regular nor a directory is read as a Pipe.
  bool regular = false;
  bool directory = false;
  /// It has no name any more.
  bool deleted = false;

  /// Whether nothing shows that the contents have changed since `earlier`.
  bool is_as(const FileStatus& earlier) const {
    return identity == earlier.identity && size == earlier.size && modified == earlier.modified;
  }
  /// Whether it changed so lately that it may still be being written.
  bool is_fresh() const;
};

/// A regular file, as it was when it was found.
struct ListedFile {
  std::string path;
  FileStatus status;

  /// Throws if `now` shows that it has become shorter.
  void check_whole(const FileStatus& now) const;
};

/// What a pattern matches.
struct Listing {
  /// Regular files, sorted.
  std::vector<ListedFile> files;
  /// Where a change could add to them, or take from them.
  std::set<std::string> folders;
  /// What could not be looked at, each as `cannot read PATH: reason`.
  std::vector<std::string> problems;
  /// How many names were looked at.
  size_t effort = 0;
};

/// The files that a path stands for.
struct PathMeaning {
  std::string pattern;
  bool is_folder = false;
};

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool holds(uint64_t offset) const { return begin <= offset && offset < end; }
};

/// Hears of changes in folders. It may miss some, such as those made by another machine.
class FolderWatch {
 public:
  virtual ~FolderWatch() = default;

  /// Returns whether the folder is new to it.
  virtual bool add(const std::string& folder) = 0;
  /// Since the last call.
  virtual bool has_news() = 0;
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
  /// The next reads will be of these ranges, in any order, and each from its start to its end.
  virtual void expect(std::span<const ByteRange> /*ranges*/) const {}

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

  /// The name under which it knows `path` from now on, and which holds no secret.
  virtual std::string admit(const std::string& path) { return path; }
  /// A file itself, all within a folder, or else what the path matches as a glob.
  virtual PathMeaning meaning_of(const std::string& path) const;

  /// Nothing if the file cannot be found; `open` then says why.
  virtual std::optional<FileStatus> status(const std::string& path) const = 0;
  /// A pattern has `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any depth of folders. These pass over
  /// hidden files, and those in which Hadoop and Spark keep notes.
  virtual Listing list(const std::string& pattern) const = 0;
  /// Null if changes can only be found by listing again.
  virtual std::unique_ptr<FolderWatch> watch() const { return nullptr; }
  virtual std::shared_ptr<const ReadableFile> open(const std::string& path) const = 0;
  /// Heeds `path`, `atomic` and `resume_at`.
  virtual std::unique_ptr<WritableFile> create(const WriteRequest& request) const = 0;

  /// Makes a folder, and those that lead to it. Where folders are only prefixes, these do nothing.
  virtual void make_folder(const std::string& /*path*/) const {}
  /// Makes the names in a folder durable, if it is there.
  virtual void sync_folder(const std::string& /*path*/) const {}
  virtual bool can_rename() const { return false; }
  /// Moves a file or a folder in one step. A folder replaces none that holds anything.
  virtual void rename(const std::string& from, const std::string& to) const;
  /// Of a file, or of a folder with all that it holds. It need not be there.
  virtual void remove(const std::string& path) const;
};

/// The pattern that matches only `path`.
std::string literal_pattern(std::string_view path);

/// Throws error[io]: `NAME became shorter while it was being read`.
[[noreturn]] void throw_shortened(std::string_view name);
/// The same for a file that was written anew in its place.
[[noreturn]] void throw_rewritten(std::string_view name);

}  // namespace tenon::io
