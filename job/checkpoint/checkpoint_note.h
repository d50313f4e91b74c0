#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/transactions.h"

namespace tenon::job {

/// How far a file had been written.
struct FileMark {
  uint64_t length = 0;
  /// A hash of the bytes just before `length`, so that a restart never cuts some other file.
  uint64_t tail_hash = 0;

  /// Of the first `length` bytes of the file.
  static FileMark of(const std::string& path, uint64_t length);
  /// Throws error[checkpoint] unless the file still holds what was marked. `option` names it.
  void verify(const std::string& path, std::string_view option) const;

  bool operator==(const FileMark& other) const = default;
};

/// What a job keeps in a checkpoint beside the engine's state.
struct CheckpointNote {
  /// One for each port; nothing for a source that cannot be rewound.
  std::vector<std::optional<std::string>> positions;
  /// Empty if the output is neither a folder nor a file that can be cut back.
  std::string output_format;
  FileMark output;
  FileMark rejects;
  FileMark misses;
  /// The files of an output folder that readers may see once this checkpoint is durable.
  std::vector<std::string> covered_files;
  /// Of the last checkpoint that was committed with the rows of an output topic.
  io::kafka::Stamp stamp;

  std::string encode() const;
  /// Throws error[checkpoint] for a note that `encode` did not write.
  static CheckpointNote decode(std::string_view bytes);

  bool operator==(const CheckpointNote& other) const = default;
};

}  // namespace tenon::job
