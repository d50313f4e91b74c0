#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "connectors/files/folder/delivery.h"
#include "connectors/files/folder/folder_layout.h"
#include "connectors/files/folder/folder_output.h"

namespace tenon::io {

/// One file of a folder, while it is written. Unless it is closed, it leaves no trace.
struct PartFile {
  std::string name;
  std::unique_ptr<Sink> sink;
  /// The sink's.
  const ByteWriter* bytes = nullptr;
};

/// Names, opens and delivers the files of a folder.
class PartFiles {
 public:
  /// The layout must outlive it.
  PartFiles(const FolderRequest& request, const FolderLayout& layout, const FileSystem& filesystem);

  /// What each file is opened with. Its batches are small beside the size of a file.
  const WriteRequest& request() const { return request_; }
  Delivery& delivery() { return *delivery_; }

  /// `partition` is from FolderLayout::partition_of.
  std::unique_ptr<PartFile> open(const std::string& partition);
  void close(std::unique_ptr<PartFile> file);

 private:
  const FolderLayout& layout_;
  const FileSystem& filesystem_;
  WriteRequest request_;
  bool is_durable_;
  std::string run_;
  uint64_t opened_ = 0;
  std::unique_ptr<Delivery> delivery_;
};

}  // namespace tenon::io
