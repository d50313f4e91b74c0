#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/filesystems/filesystem.h"

/// How the finished files of an output come before the eyes of its readers. A file's *name* is its
/// path within the output's folder, and its last part is unique among all runs.
namespace tenon::io {

class OutputFolder {
 public:
  OutputFolder(const FileSystem& filesystem, std::string path)
      : filesystem_(&filesystem), path_(std::move(path)) {}

  const FileSystem& filesystem() const { return *filesystem_; }
  const std::string& path() const { return path_; }
  std::string path_of(const std::string& name) const { return path_ + '/' + name; }
  /// The same, once the folders that lead to it are there.
  std::string prepare(const std::string& name) const;
  /// Makes the names of these files durable, with those of the folders that lead to them.
  void sync(std::span<const std::string> names) const;

  /// Throws error[usage] if a reader would find a file in it.
  void check_is_empty() const;
  /// Where the job of this name keeps the files that wait for a checkpoint. It stays for good, and
  /// so shows a restart that the folder is the same.
  OutputFolder pending_of(const std::string& job) const;

 private:
  const FileSystem* filesystem_;
  std::string path_;
};

class Delivery {
 public:
  virtual ~Delivery() = default;

  /// Where the file is to be created.
  virtual std::string place_for(const std::string& name) = 0;
  /// The file is whole in that place.
  virtual void add(const std::string& name) = 0;
  /// Makes the names of the files so far durable.
  virtual void sync() {}
  /// The files that wait for a checkpoint, until they are released.
  virtual std::vector<std::string> pending() const { return {}; }
  virtual void release_pending(size_t /*count*/) {}
  /// After the last file.
  virtual void finish() {}
};

/// Each file as soon as it is whole.
std::unique_ptr<Delivery> deliver_at_once(const OutputFolder& folder);

/// All files at `finish`, and without that none. `run` is unique.
std::unique_ptr<Delivery> deliver_at_end(const OutputFolder& folder, const std::string& run,
                                         bool may_hold_files, const Host& host);

/// At each `release_pending`. It needs `recover_pending` first.
std::unique_ptr<Delivery> deliver_at_checkpoints(const OutputFolder& folder,
                                                 const std::string& job);

/// Of the files that the job's last run left waiting, releases the `covered` and removes the rest.
/// A crash in the middle of it does no harm.
void recover_pending(const OutputFolder& folder, const std::string& job,
                     std::span<const std::string> covered);

}  // namespace tenon::io
