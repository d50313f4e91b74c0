#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/sets/file_set.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io {

/// A file whose schema has been read.
struct OpenRecords {
  RecordBytes bytes;
  std::unique_ptr<RecordFile> records;
  Schema columns;
};

/// The files of one relation, or its pipe.
struct ColumnarFiles {
  std::string relation;
  const Format* format = nullptr;
  TextOptions options;
  /// Nothing for a pipe.
  std::optional<FileSet> set;
  /// As they were when the input was opened. A pipe has one entry.
  std::vector<ListedFile> list;
  std::shared_ptr<Pipe> pipe;

  /// It does not wait for a pipe.
  RecordBytes bytes_of(const ListedFile& listed) const;
  OpenRecords open(const RecordBytes& bytes) const;

  /// Runs `action`, and names the file in whatever it throws about the file's contents.
  template <typename Action>
  auto reading(const RecordBytes& bytes, Action action) const {
    try {
      return action();
    } catch (const std::exception&) {
      rethrow_naming(bytes);
    }
  }

 private:
  [[noreturn]] void rethrow_naming(const RecordBytes& bytes) const;
};

/// Changes when a file is replaced: a hash of its size, its start and its end. A pipe has 0.
uint64_t fingerprint_of(const RecordBytes& bytes);

}  // namespace tenon::io
