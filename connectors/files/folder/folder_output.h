#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/files/folder/folder_options.h"
#include "connectors/filesystems/filesystem.h"
#include "connectors/output.h"

/// An output that is a folder of files, in Hive's partitions or in none.
namespace tenon::io {

/// When a reader can see a file. It never sees one that is not whole.
enum class Visibility : uint8_t { AtEnd, AtOnce, AtCheckpoint };

/// A job that keeps checkpoints.
struct FolderOwner {
  /// The same in each of its runs. Empty if the job keeps none.
  std::string name;
  bool has_checkpoint = false;
  /// What `secure_pending` gave for that checkpoint.
  std::vector<std::string> covered;
};

struct FolderRequest {
  /// Its `atomic`, `resume_at` and `threads` mean nothing here.
  WriteRequest output;
  FolderOptions options;
  Visibility visibility = Visibility::AtEnd;
  FolderOwner owner;
};

/// `flush` does nothing, and `sync` ends every file, as Parquet cannot be continued.
class FolderSink : public Sink {
 public:
  /// Ends every file once the oldest row in any has the age. Returns when to call again.
  virtual int64_t roll_by_age(int64_t now) = 0;
  /// For a checkpoint: as `sync`, and returns the files that wait for it.
  virtual std::vector<std::string> secure_pending() = 0;
  /// Once that checkpoint is durable: lets readers see them, which are the first `count`.
  virtual void release_pending(size_t count) = 0;
};

/// Throws what `open_folder_output` would refuse, and changes nothing.
void check_folder_output(const FolderRequest& request, const FileSystem& filesystem);

std::unique_ptr<FolderSink> open_folder_output(const FolderRequest& request,
                                               const FileSystem& filesystem);

}  // namespace tenon::io
